// The panel that draws the path from a suspect to the failed check. webview/why.ts fills it.
import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { reveal } from "./editor";
import { type Mark, marksOf } from "./protocol";
import type { Click } from "./webview/why";

export class WhyPanel implements vscode.Disposable {
  private panel?: vscode.WebviewPanel;
  private key = "";
  private sent = "";
  private source?: vscode.ViewColumn;
  private readonly subscriptions: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly home: vscode.Uri,
  ) {
    this.subscriptions = vscode.Disposable.from(
      connection.onExplain((key) => this.show(key)),
      connection.onChange(() => this.update()),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.panel?.dispose();
  }

  private get mark(): Mark | undefined {
    return marksOf(this.connection.folders).find((mark) => mark.key === this.key);
  }

  private show(key: string): void {
    this.key = key;
    this.panel ??= this.create();
    this.panel.reveal(undefined, true);
    this.update();
  }

  private update(): void {
    const mark = this.mark ?? null;
    if (this.panel && JSON.stringify(mark) !== this.sent) {
      this.sent = JSON.stringify(mark);
      this.panel.title = mark ? `Why ${mark.place}` : "Why";
      void this.panel.webview.postMessage({ mark });
    }
  }

  private create(): vscode.WebviewPanel {
    this.source = vscode.window.activeTextEditor?.viewColumn ?? vscode.ViewColumn.One;
    const localResourceRoots = ["dist", "media"].map((f) => vscode.Uri.joinPath(this.home, f));
    const panel = vscode.window.createWebviewPanel(
      "faultlens.why",
      "Why",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, localResourceRoots },
    );
    const { webview } = panel;
    const file = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.home, path));
    const nonce = randomUUID();
    const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
    webview.html = `<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <link nonce="${nonce}" rel="stylesheet" href="${file("media/why.css").toString()}">
        </head>
        <body><main></main><script nonce="${nonce}" src="${file("dist/why.js").toString()}"></script></body>
      </html>`;
    webview.onDidReceiveMessage((click: Click | "ready") => this.receive(click));
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }

  /** The page names a node, and never a file: the places come from the latest state. */
  private receive(click: Click | "ready"): void {
    const mark = this.mark;
    if (click === "ready") {
      this.sent = "";
      this.update();
    } else if (mark) {
      const node =
        click === "suspect" ? mark : click === "divergence" ? mark.divergence : mark.chain[click];
      if (node?.location) void reveal(node.location, this.source);
    }
  }
}
