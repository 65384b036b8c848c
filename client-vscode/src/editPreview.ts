// An edit that made the tests pass, as a diff with an Apply button.
import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient";
import type { Connection } from "./connection";
import { action, tell } from "./editor";
import type { Preview } from "./protocol";

const SCHEME = "faultlens-edit";

export function previewEdits(connection: Connection): vscode.Disposable {
  const texts = new Map<string, string>();

  const show = async ({ key, location, replacement, text }: Preview) => {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(location.uri));
    const [start, end] = [location.range.start, location.range.end].map(({ line, character }) =>
      document.offsetAt(new vscode.Position(line, character)),
    );
    const edited = document.uri.with({ scheme: SCHEME, query: key, fragment: `${Date.now()}` });
    const before = document.getText();
    texts.set(edited.toString(), before.slice(0, start) + replacement + before.slice(end));
    await vscode.commands.executeCommand("vscode.diff", document.uri, edited, "An edit to try");
    texts.delete(edited.toString());
    await tell(text, MessageType.Info, [action("Apply", "applyEdit", edited)]);
  };

  const apply = async (edited: vscode.Uri) => {
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(
        ({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME,
      );
    await vscode.window.tabGroups.close(tabs);
    await vscode.window.showTextDocument(edited.with({ scheme: "file", query: "", fragment: "" }));
    await connection.execute("faultlens.applyEdit", [edited.query]);
  };

  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => texts.get(uri.toString()),
    }),
    vscode.commands.registerCommand("faultlens.applyEdit", apply),
    connection.onPreview((preview) => void show(preview)),
  );
}
