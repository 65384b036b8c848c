// The Why panel's page. It is built from elements and text nodes, so users' text stays text.
import type { Link, Mark } from "../protocol";

/** A number is an index into the chain. */
export type Click = "suspect" | "divergence" | number;

declare function acquireVsCodeApi(): { postMessage(message: Click | "ready"): void };
const host = acquireVsCodeApi();

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** What a reason quotes in backticks is set as code. */
function prose(text: string): (Node | string)[] {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element("code", "", part) : part));
}

function node(link: Link, kind: string, click: Click): HTMLElement {
  const code = element("code", "", link.code ?? "(edited since the run)");
  const caption = element(
    "span",
    "quiet",
    link.place,
    ...(link.label ? [" · "] : []),
    ...prose(link.label),
  );
  const button = element("button", `node ${kind}`, code, caption);
  button.disabled = !link.location;
  button.addEventListener("click", () => host.postMessage(click));
  return button;
}

function section(title: string, ...children: Node[]): HTMLElement {
  return element("section", "", element("h2", "", title), ...children);
}

function chain(mark: Mark): HTMLElement {
  const last = mark.chain.length - 1;
  const nodes = mark.chain.map((link, i) => {
    const kind = link.place === mark.place && i === 0 ? "suspect" : i === last ? "check" : "";
    return node(link, kind, i);
  });
  if (mark.chain[0]?.place !== mark.place) {
    nodes.unshift(node({ ...mark, label: "" }, "suspect", "suspect"));
  }
  const drawn = nodes.flatMap((box, i) => (i ? [element("div", "edge"), box] : [box]));
  if (last < 0) drawn.push(element("p", "quiet", "No path to the failed check was recorded."));
  return section("From here to the failure", ...drawn);
}

function values(mark: Mark): HTMLElement {
  const value = (run: string, text: string) => {
    const shown = element("code", "", text);
    shown.title = text;
    return element("dd", "", element("span", "quiet", run), shown);
  };
  const entries = mark.values.flatMap(({ name, failing, passing }) => [
    element("dt", "", name),
    value(passing === failing ? "both" : "failing", failing),
    ...(passing === null || passing === failing ? [] : [value("passing", passing)]),
  ]);
  return section("Values", element("dl", "", ...entries));
}

function page(mark: Mark): Node[] {
  const reasons = [mark.reason, ...mark.details].map((text) => element("li", "", ...prose(text)));
  const columns = element("div", "columns", chain(mark));
  const aside = element("div", "");
  if (mark.divergence) {
    aside.append(
      section("Where a passing run differs", node(mark.divergence, "divergence", "divergence")),
    );
  }
  if (mark.values.length) aside.append(values(mark));
  if (aside.childElementCount) columns.append(aside);
  return [
    element("h1", "", `${mark.title} at ${mark.place}`),
    element("ul", "", ...reasons),
    columns,
  ];
}

window.addEventListener("message", ({ data: { mark } }: MessageEvent<{ mark: Mark | null }>) => {
  const gone = element("p", "quiet", "This line is no longer a suspect.");
  document.querySelector("main")?.replaceChildren(...(mark ? page(mark) : [gone]));
});
host.postMessage("ready");
