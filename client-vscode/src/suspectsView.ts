// The Suspects view.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { marksOf } from "./protocol";
import { type Row, topRows } from "./rows";

const VIEW = "faultlens.suspects";

export function showSuspects(connection: Connection): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  let rows: Row[] = [];
  let endProgress: (() => void) | undefined;
  const view = vscode.window.createTreeView<Row>(VIEW, {
    treeDataProvider: {
      onDidChangeTreeData: changes.event,
      getChildren: (row) => row?.children ?? rows,
      getTreeItem: (row) => row,
    },
  });

  const update = () => {
    const { folders, condition } = connection;
    const hasSuspects = marksOf(folders).length > 0;
    void vscode.commands.executeCommand("setContext", "faultlens.status", condition);
    void vscode.commands.executeCommand("setContext", "faultlens.hasSuspects", hasSuspects);

    // Progress comes ten times a second, and a refresh closes tooltips and menus.
    const newRows = topRows(folders);
    if (JSON.stringify(newRows) !== JSON.stringify(rows)) {
      rows = newRows;
      changes.fire();
    }

    if (condition !== "running" && condition !== "starting") {
      endProgress?.();
      endProgress = undefined;
    } else if (!endProgress) {
      const end = new Promise<void>((resolve) => (endProgress = resolve));
      void vscode.window.withProgress({ location: { viewId: VIEW } }, () => end);
    }
  };
  return vscode.Disposable.from(view, changes, connection.onChange(update));
}
