// The server's life: starting it, setting it up when there is none, and what it tells us.
import * as vscode from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  MessageType,
  State,
} from "vscode-languageclient/node";
import { Client } from "./client";
import { debug } from "./debugging";
import { action, tell } from "./editor";
import { type Installation, NoPythonError } from "./installation";
import type { Folder, Launch, Message, Preview, Status } from "./protocol";

export type Condition = Status | "absent" | "starting" | "broken";

/** What matters most comes first, when the folders differ. */
const URGENCY: Status[] = ["running", "ranked", "stale", "problem", "green", "empty"];
const SHOW_OUTPUT = action("Show Output", "showLogs");

export class Connection implements vscode.Disposable {
  folders: Folder[] = [];
  condition: Condition = "starting";
  private client?: Client;
  private turn = Promise.resolve();
  private readonly changes = new vscode.EventEmitter<void>();
  private readonly explanations = new vscode.EventEmitter<string>();
  private readonly previews = new vscode.EventEmitter<Preview>();
  readonly onChange = this.changes.event;
  readonly onExplain = this.explanations.event;
  readonly onPreview = this.previews.event;

  constructor(
    private readonly installation: Installation,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    return this.inTurn(() => this.start());
  }

  setUp(): Promise<void> {
    return this.inTurn(async () => {
      await this.stop();
      this.show("starting");
      try {
        await this.installation.setUp();
      } catch (error) {
        if (!(error instanceof vscode.CancellationError)) this.complainOfSetUp(error as Error);
      }
      await this.start();
    });
  }

  async execute(command: string, parameters: string[]): Promise<void> {
    await this.turn;
    if (this.condition === "absent") {
      const text = "Faultlens first downloads its Python libraries into its own storage.";
      return tell(text, MessageType.Info, [action("Set Up and Find the Bug", "setUpAndRun")]);
    }
    if (this.condition === "broken") await this.restart();
    if (this.client?.isRunning()) {
      await this.client.sendRequest(ExecuteCommandRequest.type, { command, arguments: parameters });
    }
  }

  settingsChanged(): void {
    this.notify(DidChangeConfigurationNotification.method, { settings: null });
  }

  cursorMoved({ document, selection }: vscode.TextEditor): void {
    if (document.uri.scheme === "file") {
      this.notify("faultlens/cursor", {
        uri: document.uri.toString(),
        line: selection.active.line,
      });
    }
  }

  dispose(): Promise<void> {
    return this.stop();
  }

  private notify(method: string, parameters: object): void {
    if (this.client?.isRunning()) void this.client.sendNotification(method, parameters);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    return (this.turn = this.turn.then(work, work));
  }

  private async start(): Promise<void> {
    await this.stop();
    const server = await this.installation.find();
    this.show(server ? "starting" : "absent");
    if (!server) return;
    const client = (this.client = new Client(server, this.log));
    client.onNotification("faultlens/state", ({ folders }: { folders: Folder[] }) => {
      const condition = URGENCY.find((status) => folders.some((f) => f.status === status));
      this.show(condition ?? "empty", folders);
    });
    client.onNotification("faultlens/message", ({ text, type, actions }: Message) => {
      void tell(text, type, actions);
    });
    client.onNotification("faultlens/explain", ({ key }: { key: string }) => {
      this.explanations.fire(key);
    });
    client.onNotification("faultlens/preview", (preview: Preview) => this.previews.fire(preview));
    client.onNotification("faultlens/debug", (launch: Launch) => void debug(launch));
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped && client === this.client) this.show("broken");
    });
    try {
      await client.start();
      if (vscode.window.activeTextEditor) this.cursorMoved(vscode.window.activeTextEditor);
    } catch (error) {
      this.log.error(String(error));
      this.show("broken");
      const isConfigured = vscode.workspace.getConfiguration("faultlens").get("serverPath");
      const remedy = isConfigured
        ? action("Open Settings", "openSettings")
        : action("Set Up", "setUp");
      const text = `Faultlens's server did not start: ${server.command}`;
      void tell(text, MessageType.Error, [remedy, SHOW_OUTPUT]);
    }
  }

  private async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) {
      await client.dispose(5000).catch((error) => this.log.warn(String(error)));
    }
  }

  private show(condition: Condition, folders: Folder[] = []): void {
    this.condition = condition;
    this.folders = folders;
    this.changes.fire();
  }

  private complainOfSetUp(error: Error): void {
    const page = vscode.Uri.parse("https://www.python.org/downloads/");
    const download = { title: "Get Python", command: "vscode.open", arguments: [page] };
    const actions = [error instanceof NoPythonError ? download : SHOW_OUTPUT];
    const text = `Faultlens could not be set up. ${error.message}`;
    void tell(text, MessageType.Error, [...actions, action("Try Again", "setUp")]);
  }
}
