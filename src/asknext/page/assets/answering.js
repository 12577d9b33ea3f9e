// The controls for one answer: a class, some tags, or a number.
import { $, make, write } from "./showing.js";

const KEYED = 9;
const PROMPTS = { class: "Which class?", tags: "Which tags?", number: "What is the true value?" };
const NOTHING = {
  class: "No class matches. The list is fixed: to add one, put it in --classes and run the command again. Your answers stay.",
  tags: "No tag matches.",
};
const bare = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase().trim();

const isNumber = (name) => /^[-+]?[\d.,]+$/.test(name);

// No digit may stand for another number. So numbers are on their own keys, or are typed if any is longer.
function keysOf(choices) {
  const numbers = choices.filter(isNumber);
  if (!numbers.length) return new Map(choices.slice(0, KEYED).map((name, place) => [name, `${place + 1}`]));
  return new Map(numbers.every((name) => name.length === 1) ? numbers.map((name) => [name, name]) : []);
}

// The whole name comes first, then names that start so, and then those that have every word somewhere.
// A new class goes before the last sort, or "relevant" would be taken for "irrelevant". Among few classes
// it also goes before those with a later word that starts so, or "spam" would be taken for "not spam".
function matching(choices, typed, isNew) {
  const words = bare(typed).split(/\s+/);
  const starts = (name) => words.every((word) => ` ${bare(name)}`.includes(` ${word}`));
  const rank = (name) => [name === typed.trim(), bare(name) === bare(typed), bare(name).startsWith(bare(typed)), starts(name), true].indexOf(true);
  const found = choices.filter((name) => words.every((word) => bare(name).includes(word))).sort((one, other) => rank(one) - rank(other));
  const better = found.filter((name) => rank(name) < (choices.length > KEYED ? 4 : 3)).length;
  return isNew ? found.toSpliced(better, 0, typed) : found;
}

export class Controls {
  #ticked = new Set();
  #keys = new Map();
  #matches = [];
  #at = 0;

  constructor(send) {
    this.send = send;
    $("typed").addEventListener("input", () => this.#draw(0));
    $("form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.enter();
    });
  }

  // `ticked` are the tags of an answer that is being corrected.
  reset(question, ticked = []) {
    const { form, choices, closed } = (this.question = question);
    [this.#ticked, this.#keys] = [new Set(ticked), keysOf(choices)];
    write("prompt", PROMPTS[form]);
    $("typed").value = "";
    const adding = form === "class" && !closed;
    const filter = choices.length ? `Type to filter${adding ? ", or to add a class" : ""}` : "Type the class's name";
    $("typed").placeholder = form === "number" ? "A number" : filter;
    $("typed").hidden = form !== "number" && !adding && choices.length === this.#keys.size;
    $("send").hidden = form === "class";
    $("choices").classList.toggle("many", choices.length > 2 * KEYED);
    this.#draw(0);
  }

  focus() {
    const typing = this.question.form === "number" || !this.question.choices.length;
    $(typing ? "typed" : "item").focus({ preventScroll: true });
  }

  // Whether a digit starts a name, and is no shortcut.
  types(key) {
    return this.question.choices.some(isNumber) && !this.#keys.has(key);
  }

  digit(key) {
    const name = this.question.choices.find((each) => this.#keys.get(each) === key);
    if (name !== undefined) this.#choose(name);
  }

  move(step) {
    this.#draw((this.#at + step + this.#matches.length) % (this.#matches.length || 1));
  }

  clear() {
    $("typed").value = "";
    this.#draw(0);
    this.focus();
  }

  enter() {
    const typed = $("typed").value.trim();
    if (this.question.form === "number") return typed && this.send(typed);
    if (typed) return this.#matches.length && this.#choose(this.#matches[this.#at]);
    if (this.question.form === "tags") this.send([...this.#ticked]);
  }

  #choose(name) {
    if (this.question.form === "class") return this.send(name);
    if (!this.#ticked.delete(name)) this.#ticked.add(name);
    this.clear();
  }

  #draw(at) {
    const { form, choices, closed } = this.question;
    const typed = form === "number" ? "" : $("typed").value.trim();
    const isNew = typed && form === "class" && !closed && !choices.some((name) => name.toLowerCase() === typed.toLowerCase());
    this.#matches = typed ? matching(choices, typed, isNew) : choices;
    this.#at = at;
    const labels = this.#matches.map((name) => (choices.includes(name) ? name : `Add the class “${name}”`));
    const buttons = this.#matches.map((name, place) => {
      const button = make("button", { type: "button", onclick: () => this.#choose(name) }, make("bdi", {}, labels[place]));
      if (!typed && this.#keys.has(name)) {
        button.ariaKeyShortcuts = this.#keys.get(name);
        button.prepend(make("kbd", { ariaHidden: "true" }, button.ariaKeyShortcuts), " ");
      }
      if (form === "tags") button.ariaPressed = this.#ticked.has(name);
      button.classList.toggle("matched", Boolean(typed) && place === at);
      return button;
    });
    $("choices").replaceChildren(...(buttons.length || !typed ? buttons : [make("p", {}, NOTHING[form])]));
    if (typed) buttons[at]?.scrollIntoView({ block: "nearest" });
    else $("choices").scrollTop = 0;
    write("match", typed ? (labels[at] ?? "Nothing matches") : [...this.#ticked].join(", "));
  }
}
