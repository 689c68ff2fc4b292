/** The panel beside the view: a card for each client, with its charts and its settings. */
import { History, Profile, unitOf } from "./charts.js";
import { byId, make, setPairs, setText, short } from "./dom.js";

const MOST_VARIABLES = 8; // that get charts on one card
const CHARTED = ["client", "type", "position", "target", "force", "work", "state_file"];

const each = (value, v) => (Array.isArray(value) ? value[v] : value);
const isPlain = (value) => [value].flat().every((item) => typeof item !== "object");
const asText = (value) =>
  [value]
    .flat()
    .map((item) => (typeof item === "number" && !Number.isInteger(item) ? short(item) : item))
    .join(", ");

class Card {
  constructor(client, set) {
    this.histories = new Map();
    this.values = make("dl");
    this.charts = make("div");
    const title = make("h2", {}, `${client.client} · ${client.type}`);
    this.element = make("section", {}, title, this.values, this.charts);
    if (set && client.settings && client.settings.length) this.addForm(client, set);
  }

  addForm(client, set) {
    const option = ({ name, help }) => make("option", { value: name, title: help }, name);
    const key = make("select", { ariaLabel: "Setting" }, ...client.settings.map(option));
    const value = make("input", {
      ariaLabel: "New value",
      placeholder: "new value",
      maxLength: 600,
    });
    const refusal = make("output", { role: "alert" });
    const onsubmit = (event) => {
      event.preventDefault();
      set(client.client, `${key.value}=${value.value.trim()}`, (error) => {
        setText(refusal, error || "");
        if (!error) value.value = "";
      });
    };
    this.element.append(make("form", { onsubmit }, key, value, make("button", {}, "Set"), refusal));
  }

  history(key, color) {
    if (!this.histories.has(key)) {
      this.histories.set(key, new History(color));
      this.charts.append(this.histories.get(key).element);
    }
    return this.histories.get(key);
  }

  update(client, step) {
    const variables = client.variables || [];
    const listed = ([key, value]) =>
      !(client.variables && CHARTED.includes(key)) &&
      !CHARTED.slice(0, 2).includes(key) &&
      isPlain(value) &&
      asText(value);
    const pairs = Object.entries(client).filter(listed);
    setPairs(
      this.values,
      pairs.map(([key, value]) => [key.replace(/_/g, " "), asText(value)]),
    );
    variables.slice(0, MOST_VARIABLES).forEach((variable, v) => {
      const unit = unitOf(variable);
      const name = variables.length > 1 && variable.name === "position" ? "xyz"[v] : variable.name;
      this.history(`value ${v}`, "series-0").add(
        name,
        unit,
        step,
        variable.value,
        each(client.target, v),
      );
      if (!("force" in client)) return;
      const perUnit = unit ? `kcal/mol/${unit}` : "kcal/mol";
      this.history(`force ${v}`, "force").add("force", perUnit, step, each(client.force, v));
    });
    if (client.variables && "work" in client && "force" in client) {
      this.history("work", "steered").add("work", "kcal/mol", step, client.work);
    }
  }

  showProfile(profile) {
    if (!this.profile) {
      this.profile = new Profile();
      this.charts.before(this.profile.element);
    }
    this.profile.show(profile);
  }
}

export class Biases {
  constructor() {
    this.cards = new Map();
  }

  /** @param {?Function} set gives a client a setting; null if the page may not */
  update(clients, step, set) {
    const keyOf = (client) => `${client.client} ${client.type}`;
    for (const [key, card] of this.cards) {
      if (clients.some((client) => keyOf(client) === key)) continue;
      card.element.remove();
      this.cards.delete(key);
    }
    for (const client of clients) {
      if (!this.cards.has(keyOf(client))) {
        this.cards.set(keyOf(client), new Card(client, set));
        byId("biases").append(this.cards.get(keyOf(client)).element);
      }
      this.cards.get(keyOf(client)).update(client, step);
    }
  }

  showProfiles(profiles) {
    for (const profile of profiles) {
      for (const [key, card] of this.cards) {
        if (key.startsWith(`${profile.client} `)) card.showProfile(profile);
      }
    }
  }
}
