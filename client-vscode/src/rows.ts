// The rows of the Suspects view. Labels and tooltips are plain strings, never Markdown.
import * as vscode from "vscode";
import type { Command } from "vscode-languageclient";
import { action } from "./editor";
import type { Folder, Group, Mark, Results, Test } from "./protocol";

interface Options {
  icon?: string;
  color?: string;
  description?: string;
  tooltip?: string;
  onClick?: Command;
  /** Words that the menus in package.json look for. */
  kind?: string;
  /** What those menus' commands are given. */
  parameters?: string[];
  children?: Row[];
  collapsed?: boolean;
}

export class Row extends vscode.TreeItem {
  readonly parameters: string[];
  readonly children: Row[];

  constructor(label: string, options: Options) {
    const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    super(label, !options.children?.length ? None : options.collapsed ? Collapsed : Expanded);
    const color = options.color ? new vscode.ThemeColor(options.color) : undefined;
    this.iconPath = options.icon ? new vscode.ThemeIcon(options.icon, color) : undefined;
    this.description = options.description;
    this.tooltip = options.tooltip ?? label;
    this.command = options.onClick;
    this.contextValue = options.kind;
    this.parameters = options.parameters ?? [];
    this.children = options.children ?? [];
  }
}

export function topRows(folders: Folder[]): Row[] {
  const rows = folders.map(
    (folder) =>
      new Row(folder.name, {
        icon: "root-folder",
        description: folder.results?.verdicts,
        kind: "folder",
        parameters: [folder.uri],
        children: folderRows(folder),
      }),
  );
  // With no rows, the view shows its welcome text and button.
  if (!folders.some((folder) => folder.results ?? folder.problem)) return [];
  return rows.length === 1 ? rows.flatMap((row) => row.children) : rows;
}

function folderRows(folder: Folder): Row[] {
  const { results, problem, uri } = folder;
  const rows: Row[] = [];
  if (problem) {
    const children = problem.actions.map(
      (remedy) => new Row(remedy.title, { icon: "arrow-right", onClick: remedy }),
    );
    const options = { icon: "error", color: "errorForeground", tooltip: problem.text, children };
    rows.push(new Row(problem.text.split("\n")[0] ?? "", options));
  }
  if (results) rows.push(...resultRows(folder, results));
  else if (!problem) rows.push(new Row("", { description: "No results yet" }));
  // Notices come after the suspects, which would otherwise move whenever one appears.
  const notice = (label: string, icon: string, onClick: Command) =>
    rows.push(new Row(label, { icon, description: onClick.title, onClick }));
  if (folder.refined) notice("A better ranking is ready", "refresh", action("Show", "rerank", uri));
  if (folder.focus.length) {
    notice(`Only ${folder.focus.join(", ")}`, "target", action("Show all", "unfocus", uri));
  }
  if (folder.status === "stale") {
    notice("Edited since this run", "history", action("Run again", "run", uri));
  }
  if (results?.groups.length) {
    const { ranker, verdicts, provisional } = results;
    const label = provisional ? `Early ranking by ${ranker}` : `Ranked by ${ranker}`;
    const onClick = action("Choose a ranker", "chooseRanker");
    rows.push(new Row(label, { icon: "list-ordered", description: verdicts, onClick }));
  }
  rows.push(...(results?.notes ?? []).map((note) => new Row(note, { icon: "info" })));
  if (folder.setAside.length) rows.push(setAsideRow(folder));
  return rows;
}

function resultRows(folder: Folder, { groups, otherTests, verdicts, failed }: Results): Row[] {
  const others = otherTests.map((test) => testRow(folder, test));
  if (!failed) {
    const options = { icon: "pass", color: "testing.iconPassed", description: verdicts };
    return [new Row("No test fails", options)];
  }
  const rows = groups.map((group) => groupRow(folder, group));
  const shown = rows.length === 1 ? rows.flatMap((row) => row.children) : rows;
  if (!groups.length) shown.push(new Row("No line is suspected", { description: verdicts }));
  return others.length ? [...shown, new Row("Not ranked", { children: others })] : shown;
}

function groupRow(folder: Folder, group: Group): Row {
  const count = `${group.testCount} failing tests`;
  const children = group.tests.map((test) => testRow(folder, test));
  const tests = group.testCount > 3 ? [new Row(count, { children, collapsed: true })] : children;
  return new Row(group.tests[0]?.label ?? count, {
    icon: "bug",
    description: group.testCount > 1 ? `and ${group.testCount - 1} more` : undefined,
    children: [...group.suspects.map(suspectRow), ...tests],
  });
}

function suspectRow(mark: Mark): Row {
  const onClick = action("Go to the line", "reveal", mark.location);
  const tooltip = [`${mark.title} at ${mark.place}`, mark.code, "", mark.reason, ...mark.details];
  const abilities = Object.keys(mark.can).filter((name) => mark.can[name]);
  const label = [mark.rank && `${mark.rank}.`, mark.percent, mark.place].filter(Boolean).join("  ");
  return new Row(label, {
    icon: mark.grade === "strong" ? "circle-large-filled" : "circle-filled",
    color: `faultlens.${mark.grade}`,
    description: mark.code,
    tooltip: tooltip.join("\n"),
    onClick,
    kind: ["suspect", ...abilities].join(" "),
    parameters: [mark.key],
    children: [new Row("", { description: mark.reason, tooltip: mark.reason, onClick })],
  });
}

function testRow(folder: Folder, test: Test): Row {
  return new Row(test.label, {
    icon: test.flaky ? "question" : "error",
    color: test.flaky ? undefined : "testing.iconFailed",
    description: test.flaky ? "flaky" : test.summary,
    tooltip: `${test.name}\n\n${test.message}`,
    onClick: action("Open the test", "openTest", folder.uri, test.name),
    kind: "test",
    parameters: [folder.uri, test.name],
  });
}

function setAsideRow({ setAside, uri }: Folder): Row {
  const icons = { line: "close", function: "symbol-function", test: "mute" };
  const children = setAside.map(
    ({ key, kind, label, place }) =>
      new Row(label, {
        icon: icons[kind],
        description: place,
        kind: "setAside",
        parameters: [uri, key],
      }),
  );
  return new Row("Set aside", { children, collapsed: children.length > 5 });
}
