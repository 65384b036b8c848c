// The client displays and forwards. The server decides.
import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { Connection } from "./connection";
import { previewEdits } from "./editPreview";
import { showHighlights } from "./highlights";
import { Installation } from "./installation";
import { showStatus } from "./statusBar";
import { showSuspects } from "./suspectsView";
import { WhyPanel } from "./whyPanel";

let running: Connection | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Faultlens", { log: true });
  const connection = (running = new Connection(new Installation(context, log), log));
  context.subscriptions.push(
    log,
    ...registerCommands(connection, log),
    showSuspects(connection),
    showStatus(connection),
    showHighlights(connection),
    previewEdits(connection),
    new WhyPanel(connection, context.extensionUri),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("faultlens.serverPath")) void connection.restart();
      else if (change.affectsConfiguration("faultlens")) connection.settingsChanged();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => connection.settingsChanged()),
    vscode.window.onDidChangeTextEditorSelection((e) => connection.cursorMoved(e.textEditor)),
    vscode.window.onDidChangeActiveTextEditor((editor) => editor && connection.cursorMoved(editor)),
  );
  void connection.restart();
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
