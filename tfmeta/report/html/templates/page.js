"use strict";
const filter = document.getElementById("filter");
const items = [...document.querySelectorAll("[data-feature]")];
const named = (found) => new Set(found.map((item) => item.dataset.feature)).size;

function applyFilter() {
  const wanted = filter.value.trim().toLowerCase();
  for (const item of items) item.hidden = !item.dataset.feature.toLowerCase().includes(wanted);
  for (const section of document.querySelectorAll("section")) {
    section.hidden = wanted !== "" && !section.querySelector("[data-feature]:not([hidden])");
  }
  const shown = named(items.filter((item) => !item.hidden));
  const tally = `${shown.toLocaleString("en")} of ${named(items).toLocaleString("en")}`;
  document.getElementById("matches").value = wanted === "" ? "" : shown ? tally : "No match";
}

filter.addEventListener("input", applyFilter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== filter) {
    event.preventDefault();
    filter.focus();
  }
});
// Buttons, because in a notebook's frame a link to "#drift" would load the notebook's own address.
for (const button of document.querySelectorAll("[data-target]")) {
  button.addEventListener("click", () => document.getElementById(button.dataset.target).scrollIntoView());
}
// A chart of a history tells the value of the run under the pointer, and otherwise that of the last run.
const runs = [...document.querySelectorAll("[data-at]")].map((run) => run.dataset);
for (const trend of document.querySelectorAll(".trend")) {
  const [plot, readout] = [trend.querySelector("svg"), trend.querySelector("output")];
  const tell = (run) => (readout.textContent = `${runs[run].label}: ${trend.dataset.values.split(" ")[run]}`);
  plot.addEventListener("pointermove", (event) => {
    const box = plot.getBoundingClientRect();
    const gaps = runs.map((run) => Math.abs(run.at - (100 * (event.clientX - box.left)) / box.width));
    tell(gaps.indexOf(Math.min(...gaps)));
  });
  plot.addEventListener("pointerleave", () => tell(runs.length - 1));
}
document.querySelector(".toolbar").hidden = items.length === 0;
