// Completion and charts. Every view also works without this, as links and forms.
const search = document.querySelector(".search");
const box = search.elements.q;
const offers = document.getElementById("offers");
const PAUSE_MILLISECONDS = 60;
let waiting;

function list(rows) {
  const options = rows.map(({ term, count }, place) => {
    const option = Object.assign(document.createElement("li"), { role: "option", id: `offer-${place}` });
    const times = Object.assign(document.createElement("small"), { textContent: count?.toLocaleString("en") });
    option.append(term, times);
    return option;
  });
  offers.replaceChildren(...options);
  offers.hidden = !rows.length;
  box.ariaExpanded = !offers.hidden;
  box.removeAttribute("aria-activedescendant");
}

async function complete() {
  const typed = box.value;
  const query = new URLSearchParams(new FormData(search));
  const reply = typed.trim() ? await fetch(`${search.dataset.complete}?${query}`).catch(() => null) : null;
  const rows = reply?.ok ? await reply.json() : [];
  if (box.value === typed && document.activeElement === box) list(rows);
}

function pick(option) {
  for (const each of offers.children) each.ariaSelected = each === option;
  box.setAttribute("aria-activedescendant", option.id);
  box.value = option.firstChild.textContent;
}

box.addEventListener("input", () => {
  clearTimeout(waiting);
  waiting = setTimeout(complete, PAUSE_MILLISECONDS);
});
box.addEventListener("blur", () => list([]));
box.addEventListener("keydown", (event) => {
  const options = [...offers.children];
  if (!options.length || !["ArrowDown", "ArrowUp", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "Escape") return list([]);
  const at = options.findIndex((each) => each.ariaSelected === "true");
  pick(options.at(event.key === "ArrowDown" ? (at + 1) % options.length : Math.max(at, 0) - 1));
});
offers.addEventListener("mousedown", (event) => {
  event.preventDefault();
  const option = event.target.closest("li");
  if (!option) return;
  pick(option);
  search.requestSubmit();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  box.focus();
});

// One set's sources and scale mean nothing in another.
document.querySelector("select[name=set]")?.addEventListener("change", ({ target }) => {
  for (const name of ["source", "low", "high"]) target.form.elements[name]?.setAttribute("disabled", "");
  target.form.requestSubmit();
});

const charts = document.querySelectorAll(".chart");
if (charts.length) await import("../charts.js");
for (const chart of charts) {
  const spec = JSON.parse(chart.dataset.spec);
  spec.datasets = { ...spec.datasets, rows: JSON.parse(chart.dataset.rows) };
  const theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  // `ast` interprets Vega's expressions, as the page allows no generated code.
  await vegaEmbed(chart, spec, { actions: false, ast: true, renderer: "svg", tooltip: { theme } });
}
