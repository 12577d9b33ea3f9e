// Keeps the page in step with the server, and takes an answer only for an item that has been seen.
import { Controls } from "./answering.js";
import { $, make, showEarlier, showItem, showProgress, write } from "./showing.js";

// In milliseconds. Nobody has read an item sooner than this, so a key by then was meant for the last one.
const SEEN = 200;
const [POLL, QUICK_POLL, PATIENCE] = [1000, 250, 20_000];
const GONE = "The server has stopped, so no answer can be taken. Every earlier one is saved. Run the same command again, and open the address that it prints.";

let state, correcting, shown, timer;
let [ready, sending, gone, goingOn] = [false, false, false, false];
// Whether the box was opened on purpose, so that a digit starts a name.
let named = false;
const controls = new Controls(answer);

async function ask(path, sent) {
  const request = sent ? { method: "POST", body: JSON.stringify(sent) } : { signal: AbortSignal.timeout(PATIENCE) };
  let response;
  try {
    response = await fetch(path, request);
  } catch {
    response = null;
  }
  setGone(!response || response.status === 403);
  if (gone) return null;
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "The server failed, as its terminal shows." }));
  write("alert", error[0].toUpperCase() + error.slice(1));
  return null;
}

function setGone(now) {
  if (now !== gone) write("alert", now ? GONE : "");
  $("controls").disabled = gone = now;
  if (gone) $("loading").hidden = true;
}

function setReady(now) {
  ready = now;
  $("controls").ariaDisabled = $("work").ariaBusy = String(!now);
}

function show(next) {
  $("loading").hidden = !next.loading;
  if (next.loading) return write("status", next.loading);
  // A poll may come back after the reply to a later answer.
  if (next.turn < state?.turn) return;
  const moved = next.turn !== state?.turn;
  state = next;
  $("side").hidden = false;
  showProgress(state);
  present();
  if (moved) listEarlier();
}

async function present() {
  const item = correcting ?? (state.done && !goingOn ? null : state.item);
  write("why", state.done);
  $("more").hidden = !state.item;
  const key = JSON.stringify([state.turn, item?.position, Boolean(correcting)]);
  if (key === shown) return;
  shown = key;
  setReady(false);
  $("work").hidden = !item;
  $("done").hidden = Boolean(item);
  $("correcting").hidden = !correcting;
  $(item ? "side" : "done").append($("away"));
  if (!item) return $("done").focus();
  write("former", correcting ? `Correcting an earlier answer: ${correcting.value}` : "");
  controls.reset(state.question, correcting?.tags);
  controls.focus();
  await Promise.race([showItem(item), new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
  requestAnimationFrame(() => setTimeout(() => key === shown && setReady(true), SEEN));
}

async function change(path, sent, said) {
  if (sending || gone) return;
  sending = true;
  const response = await ask(path, { turn: state.turn, ...sent });
  const next = await response?.json();
  sending = false;
  if (!next) return poll();
  correcting = null;
  write("alert", next.warnings.length ? `Note: ${next.warnings.at(-1)}.` : "");
  write("last", said);
  show(next);
}

function answer(value) {
  if (!ready) return;
  const said = value === null ? "cannot tell" : [value].flat().join(", ") || "no tag";
  change("answer", { position: (correcting ?? state.item).position, value }, `Saved: ${said}`);
}

// An answer from an earlier sitting cannot be taken back, but it can be changed.
function undo() {
  if (state.can_undo) change("undo", {}, "Undone");
  else $("earlier").querySelector("button")?.click();
}

async function correct(position) {
  correcting = await (await ask(`answers/${position}`))?.json();
  if (correcting) write("alert", "");
  present();
  scrollTo(0, 0);
}

function back() {
  correcting = null;
  present();
  if (!$("work").hidden) controls.clear();
}

async function listEarlier() {
  const [words, turn] = [$("search").value, state.turn];
  const rows = await (await ask(`answers?${new URLSearchParams({ words })}`))?.json();
  if (rows && words === $("search").value && turn === state.turn) showEarlier(rows, correct);
}

async function download(button) {
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Preparing…" });
  const response = await ask(`downloads/${button.dataset.download}`, {});
  if (response) {
    const href = URL.createObjectURL(await response.blob());
    make("a", { href, download: button.dataset.download }).click();
    setTimeout(() => URL.revokeObjectURL(href), PATIENCE);
  }
  Object.assign(button, { disabled: false, textContent: label });
}

async function poll() {
  const next = await (await ask("state"))?.json();
  if (next && !sending) show(next);
  clearTimeout(timer);
  timer = setTimeout(poll, next?.loading || next?.progress.busy ? QUICK_POLL : POLL);
}

// Up and down go through the earlier answers, from their search box.
function amongEarlier(event) {
  const stops = [$("search"), ...$("earlier").querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) return () => stops[stops.indexOf(event.target) + step]?.focus();
  if (event.key === "Enter" && event.target === stops[0]) return () => stops[1]?.click();
  return null;
}

// What a key does, or null to leave it to the browser.
function meaning(event) {
  const { key, target } = event;
  const typing = target === $("typed");
  if (key === "Escape") return typing && target.value ? () => controls.clear() : back;
  if (target === $("search")) return amongEarlier(event);
  if ($("earlier").contains(target) && key.startsWith("Arrow")) return amongEarlier(event);
  if (typing && target.value) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    return step ? () => controls.move(step) : null;
  }
  if (key === "ArrowLeft" && !event.altKey && !event.metaKey) return undo;
  // AltGr, which some keyboards need for these signs, comes as Ctrl and Alt together.
  if (event.metaKey || event.ctrlKey !== event.altKey) return key === "z" && !event.altKey ? undo : null;
  if (key === "?") return () => $("help").showModal();
  if (key === ";") return () => $("search").focus();
  if ($("work").hidden) return null;
  if (key === "=") return () => answer(null);
  if (key === "Enter" && !target.closest("button")) return () => controls.enter();
  if (typing && (named || state.question.form === "number" || !state.question.choices.length)) return null;
  if (/^\d$/.test(key) && state.question.form !== "number" && !controls.types(key)) return () => ready && controls.digit(key);
  if ($("typed").hidden) return null;
  if (key === "/") return () => ((named = true), $("typed").focus());
  // The browser then types the letter into the box.
  if (/^\S$/u.test(key) || key === "Process" || key === "Dead") $("typed").focus();
  return null;
}

$("typed").addEventListener("pointerdown", () => (named = true));
$("typed").addEventListener("blur", () => (named = false));

addEventListener("keydown", (event) => {
  if (!state || $("help").open || event.isComposing) return;
  const act = meaning(event);
  // A held key may scroll, move or delete, and nothing else.
  const held = event.repeat && !/^(Arrow(Up|Down)|Page|Backspace|Delete|Tab)/.test(event.key);
  if (act || (held && (event.key === "Enter" || event.target.closest("button") || !event.target.value))) event.preventDefault();
  if (act && !held) act();
});

$("untold").onclick = () => answer(null);
$("undo").onclick = undo;
$("back").onclick = back;
$("keys").onclick = () => $("help").showModal();
$("search").oninput = listEarlier;
$("more").onclick = () => {
  goingOn = true;
  present();
};
for (const button of document.querySelectorAll("[data-download]")) button.onclick = () => download(button);
poll();
