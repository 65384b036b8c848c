// Showing things in VS Code: places, and text that must stay text.
import * as vscode from "vscode";
import { type Command, type Location, MessageType } from "vscode-languageclient";

export function toLocation({ uri, range: { start } }: Location): vscode.Location {
  return new vscode.Location(
    vscode.Uri.parse(uri),
    new vscode.Position(start.line, start.character),
  );
}

/** Go to a place, in the editor that shows its file already or else in the given column. */
export async function reveal(location: Location, column?: vscode.ViewColumn): Promise<void> {
  const { uri, range } = toLocation(location);
  const open = vscode.window.visibleTextEditors.find((editor) => shows(editor, uri));
  const viewColumn = open?.viewColumn ?? column;
  await vscode.window.showTextDocument(uri, { selection: range, viewColumn });
}

export function shows(editor: vscode.TextEditor, uri: vscode.Uri): boolean {
  return editor.document.uri.toString() === uri.toString();
}

/** VS Code makes links of `[a](command:b)` and icons of `$(c)`. A zero-width space prevents both. */
export function literal(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export async function tell(text: string, type: MessageType, actions: Command[]): Promise<void> {
  const { showErrorMessage, showWarningMessage, showInformationMessage } = vscode.window;
  const show =
    type === MessageType.Error
      ? showErrorMessage
      : type === MessageType.Warning
        ? showWarningMessage
        : showInformationMessage;
  const chosen = await show(literal(text), ...actions);
  if (chosen) {
    await vscode.commands.executeCommand(
      chosen.command,
      ...((chosen.arguments ?? []) as unknown[]),
    );
  }
}

export function action(title: string, name: string, ...parameters: unknown[]): Command {
  return { title, command: `faultlens.${name}`, arguments: parameters };
}
