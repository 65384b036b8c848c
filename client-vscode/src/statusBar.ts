// The status bar item: how things stand, and on a click the obvious next step.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { marksOf } from "./protocol";

type Look = [text: string, tooltip: string, command: string];

export function showStatus(connection: Connection): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("faultlens", vscode.StatusBarAlignment.Left);
  item.name = "Faultlens";
  const update = () => {
    const [text, tooltip, command] = look(connection);
    item.text = text;
    item.tooltip = `Faultlens: ${tooltip}`;
    item.command = `faultlens.${command}`;
    item.show();
  };
  return vscode.Disposable.from(item, connection.onChange(update));
}

function look({ condition, folders }: Connection): Look {
  const verdicts = folders.flatMap((folder) => folder.results?.verdicts ?? []).join("; ");
  switch (condition) {
    case "absent":
    case "empty":
      return ["$(bug) Find the bug", "run the tests and rank the suspects", "run"];
    case "starting":
      return ["$(loading~spin) Faultlens", "starting", "showLogs"];
    case "broken":
      return ["$(error) Faultlens stopped", "click to restart it", "restart"];
    case "problem":
      return ["$(error) Faultlens", "see what went wrong", "suspects.focus"];
    case "running": {
      const activity = folders.find((folder) => folder.activity)?.activity;
      return [`$(loading~spin) ${activity}`, "click to stop", "cancel"];
    }
    case "stale":
      return ["$(history) Stale", `${verdicts}, before your edits. Click to run again.`, "run"];
    case "green":
      return ["$(pass) All green", `${verdicts}. Click to run again.`, "run"];
    case "ranked": {
      if (folders.some((folder) => folder.refined)) {
        return ["$(refresh) Better ranking ready", "click to show it", "rerank"];
      }
      const count = marksOf(folders).filter((mark) => mark.rank).length;
      return [
        `$(bug) ${count} ${count === 1 ? "suspect" : "suspects"}`,
        verdicts,
        "suspects.focus",
      ];
    }
  }
}
