// The controls for one answer: a class, some tags, or a number.
import { $, make, write } from "./showing.js";

const KEYED = 9;
const PROMPTS = { class: "Which class?", tags: "Which tags?", number: "What is the true value?" };
const NOTHING = {
  class: "No class matches. The list is fixed: to add one, put it in --classes and run the command again. Your answers stay.",
  tags: "No tag matches.",
};
const bare = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase().trim();

// The whole name comes first, then names that start so, and then those that have every word somewhere.
function matching(choices, typed) {
  const words = bare(typed).split(/\s+/);
  const starts = (name) => words.every((word) => ` ${bare(name)}`.includes(` ${word}`));
  const rank = (name) => [name === typed.trim(), bare(name) === bare(typed), bare(name).startsWith(bare(typed)), starts(name), true].indexOf(true);
  return choices.filter((name) => words.every((word) => bare(name).includes(word))).sort((one, other) => rank(one) - rank(other));
}

export class Controls {
  #ticked = new Set();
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

  // `former` is the answer that is being corrected.
  reset(question, former = "") {
    const { form, choices, closed } = (this.question = question);
    this.#ticked = new Set(form === "tags" ? choices.filter((name) => former.split("+").includes(name)) : []);
    write("prompt", PROMPTS[form]);
    $("typed").value = "";
    const adding = form === "class" && !closed;
    const filter = choices.length ? `Type to filter${adding ? ", or to add a class" : ""}` : "Type the class's name";
    $("typed").placeholder = form === "number" ? "A number" : filter;
    $("typed").hidden = form !== "number" && !adding && choices.length <= KEYED;
    $("send").hidden = form === "class";
    $("choices").classList.toggle("many", choices.length > 2 * KEYED);
    this.#draw(0);
  }

  focus() {
    const typing = this.question.form === "number" || !this.question.choices.length;
    $(typing ? "typed" : "item").focus({ preventScroll: true });
  }

  // The class 0 has its own key, so that no digit means another.
  digit(key) {
    const name = key === "0" ? this.question.choices.find((each) => each === "0") : this.question.choices[key - 1];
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
    this.#matches = typed ? [...matching(choices, typed), ...(isNew ? [typed] : [])] : choices;
    this.#at = at;
    const labels = this.#matches.map((name) => (choices.includes(name) ? name : `Add the class “${name}”`));
    const buttons = this.#matches.map((name, place) => {
      const button = make("button", { type: "button", onclick: () => this.#choose(name) }, make("bdi", {}, labels[place]));
      if (!typed && (place < KEYED || name === "0")) {
        button.ariaKeyShortcuts = name === "0" ? name : `${place + 1}`;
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
