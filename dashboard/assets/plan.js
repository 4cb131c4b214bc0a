// The edges of a plan's graph, drawn between its nodes wherever the layout has put them.

/** The room between columns, as in figures.css. */
const gap = 56;

export function drawPlans() {
  for (const plan of document.querySelectorAll(".plan")) {
    const nodes = [...plan.querySelectorAll(".node")].filter((node) => node instanceof HTMLElement);
    const edges = nodes.flatMap((node) => {
      const needs = node.dataset.needs?.trim().split(" ") ?? [];
      return nodes.filter((other) => needs.includes(other.dataset.node ?? "")).map((other) => edge(other, node));
    });
    plan.querySelector(".edges")?.replaceChildren(...edges);
  }
}

/**
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
function edge(from, to) {
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.classList.add(...to.classList); // For its status.
  path.classList.remove("node");
  const [start, end] = [box(from), box(to)];
  if (end.left >= start.right) {
    const bend = end.left - gap / 2;
    path.setAttribute("d", `M${start.right} ${start.y}H${end.left - gap}C${bend} ${start.y} ${bend} ${end.y} ${end.left} ${end.y}`);
  } else if (to.classList.contains("sub")) {
    path.setAttribute("d", `M${start.left + 6} ${start.bottom - 8}V${end.y}H${end.left}`);
  } else if (end.top - start.bottom > gap) { // In one column, an edge goes round the nodes in between.
    path.setAttribute("d", `M${start.right} ${start.y}H${end.right + 10}V${end.y}H${end.right}`);
  } else {
    path.setAttribute("d", `M${start.x} ${start.bottom}L${end.x} ${end.top}`);
  }
  return path;
}

/** @param {HTMLElement} node */
function box({ offsetLeft: left, offsetTop: top, offsetWidth: width, offsetHeight: height }) {
  return { left, top, right: left + width, bottom: top + height, x: left + width / 2, y: top + height / 2 };
}
