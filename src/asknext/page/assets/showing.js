// Puts the server's state on the page. The user's words only ever become text nodes.
export const $ = (id) => document.getElementById(id);

export function make(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

// Writing the same again would drop the user's selection, and have a screen reader repeat it.
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

const drawn = new Map();

function whenChanged(name, value, draw) {
  const now = JSON.stringify(value);
  if (drawn.get(name) !== now) draw(value);
  drawn.set(name, now);
}

const LONG = 280;
const count = (number) => number.toLocaleString("en");

// Without it a browser may give Japanese a Chinese font, and a screen reader spells everything in English.
const SCRIPTS = { ja: /[\p{sc=Hiragana}\p{sc=Katakana}]/gu, ko: /\p{sc=Hangul}/gu, ar: /\p{sc=Arabic}/gu, he: /\p{sc=Hebrew}/gu };
const language = (text) => Object.keys(SCRIPTS).find((name) => text.match(SCRIPTS[name])?.length > text.length / 5) ?? "";

// Resolves once its pictures can be seen, or have failed.
export function showItem({ name, images, texts, details }) {
  const pictures = images.map(({ source, name }) => make("img", { src: source, alt: name }));
  const paragraphs = texts.flatMap(({ heading, text }) => [
    ...(texts.length > 1 ? [make("h3", { dir: "auto" }, heading)] : []),
    make("p", { className: text.length > LONG ? "text long" : "text", dir: "auto", lang: language(text) }, text),
  ]);
  const cells = details.map(({ heading, text }) => make("div", { dir: "auto" }, make("dt", {}, heading), make("dd", {}, text)));
  const list = cells.length ? [make("dl", {}, ...cells)] : [];
  $("item").replaceChildren(make("h2", { dir: "auto" }, name), ...pictures, ...paragraphs, ...list);
  $("item").scrollTop = 0;
  const failed = (image) => image.replaceWith(make("p", { className: "warning" }, `This picture did not load: ${image.alt}`));
  return Promise.all(pictures.map((image) => image.decode().catch(() => failed(image))));
}

export function showProgress({ answered, most, sheet, progress, counts, command, caution, found }) {
  write("tally", `${count(answered)}${most === null ? "" : ` of ${count(most)}`} answered, and saved in ${sheet}`);
  write("headline", found === null ? progress.headline || "Measuring" : `${count(found)} found`);
  const details = [caution, ...progress.details].filter(Boolean);
  whenChanged("details", details, () => $("details").replaceChildren(...details.map((each) => make("p", {}, each))));
  const asOf = progress.answers ? `As of ${count(progress.answers)} answers.` : "";
  write("asof", progress.busy && asOf ? `${asOf} Measuring again…` : asOf);
  // The server draws this from numbers and its own words, and escapes all text.
  whenChanged("picture", progress.picture, (html) => ($("picture").innerHTML = html));
  $("classes").hidden = !counts.length;
  whenChanged("counts", counts, () => {
    const greatest = Math.max(...counts.map(([, each]) => each));
    const rows = counts.toSorted((one, other) => other[1] - one[1]).map(([name, each]) => {
      const row = make("li", {}, make("span", { dir: "auto" }, name), make("b", {}, count(each)));
      row.style.setProperty("--share", `${(100 * each) / greatest}%`);
      return row;
    });
    $("counts").replaceChildren(...rows);
  });
  write("purpose", command.purpose);
  // A line must not break inside an option.
  whenChanged("command", command.line, (line) => $("command").replaceChildren(...line.split(" ").flatMap((word) => [" ", make("span", {}, word)]).slice(1)));
}

export function showEarlier(rows, open) {
  const buttons = rows.map(({ position, text, value }) => {
    const parts = [make("span", { dir: "auto" }, text), make("b", { dir: "auto" }, value)];
    return make("li", {}, make("button", { type: "button", onclick: () => open(position) }, ...parts));
  });
  $("earlier").replaceChildren(...buttons);
}
