"use strict";

const ROWS_AT_A_TIME = 200;

function enliven(section) {
  const body = section.querySelector(".layers tbody");
  const headings = [...section.querySelectorAll(".layers th")];
  const filter = section.querySelector("input");
  const more = section.querySelector(".rest");
  const collator = new Intl.Collator("en", { numeric: true });
  const inOrder = [...body.rows];
  let rows = inOrder;

  function show(count) {
    const wanted = filter.value.toLowerCase();
    const matches = (row) => [...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    const matching = wanted ? rows.filter(matches) : rows;
    body.replaceChildren(...matching.slice(0, count));
    body.classList.add("paged");
    more.hidden = matching.length <= count;
    more.textContent = `Show more (${count} of ${matching.length})`;
  }

  function sortBy(heading, column) {
    const numeric = inOrder.length > 0 && "key" in inOrder[0].cells[column].dataset;
    const current = heading.getAttribute("aria-sort");
    const descending = current ? current === "ascending" : numeric && column > 0;
    const compare = numeric ? (a, b) => a - b : collator.compare;
    const keyOf = (cell) => (numeric ? Number(cell.dataset.key) : cell.textContent);
    rows = inOrder
      .map((row) => ({ row, key: keyOf(row.cells[column]) }))
      .sort((a, b) => (descending ? -1 : 1) * compare(a.key, b.key))
      .map(({ row }) => row);
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    show(ROWS_AT_A_TIME);
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(heading, column)));
  filter.addEventListener("input", () => show(ROWS_AT_A_TIME));
  more.addEventListener("click", () => show(2 * body.rows.length));
  show(ROWS_AT_A_TIME);
}

const sections = [...document.querySelectorAll("section")];
const tabs = [...document.querySelectorAll("nav button")];

function choose(chosen) {
  sections.forEach((section, index) => (section.hidden = index !== chosen));
  tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", index === chosen));
}

tabs.forEach((tab, index) => tab.addEventListener("click", () => choose(index)));
sections.forEach(enliven);
choose(0);
