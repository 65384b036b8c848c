// The language client, and the settings that it hands to the server.
import * as vscode from "vscode";
import {
  type DynamicFeature,
  type Executable,
  ExecuteCommandRequest,
  type InitializeParams,
  LanguageClient,
  RevealOutputChannelOn,
  type StaticFeature,
} from "vscode-languageclient/node";
import manifest from "../package.json";
import { literal } from "./editor";
import { activeInterpreter } from "./interpreter";

// Only declared settings have a scope, which keeps a workspace from setting those that run code.
const SETTINGS = Object.keys(manifest.contributes.configuration.properties)
  .map((name) => name.replace("faultlens.", ""))
  .filter((name) => name !== "serverPath");

export class Client extends LanguageClient {
  constructor(server: Executable, log: vscode.LogOutputChannel) {
    super("faultlens", "Faultlens", server, {
      documentSelector: [{ scheme: "file" }], // Imported traces may be of any language.
      initializationOptions: { views: true },
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      initializationFailedHandler: () => false,
      middleware: {
        workspace: {
          configuration: ({ items }) => Promise.all(items.map((item) => settings(item.scopeUri))),
        },
        provideCodeLenses: async (document, token, next) => {
          const lenses = await next(document, token);
          for (const { command } of lenses ?? []) {
            if (command) command.title = literal(command.title);
          }
          return lenses;
        },
      },
    });
  }

  /** The extension registers the commands itself, so that they exist before the server does. */
  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    const type = "registrationType" in feature ? feature.registrationType : undefined;
    if (type?.method !== ExecuteCommandRequest.method) super.registerFeature(feature);
  }

  /** Progress is in the state, which the status bar and the view show. */
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.window = { ...params.capabilities.window, workDoneProgress: false };
  }
}

/** Only what the user has set, since a default here must not override pyproject.toml. */
async function settings(scope?: string): Promise<Record<string, unknown>> {
  const folder = scope ? vscode.Uri.parse(scope) : undefined;
  const all = vscode.workspace.getConfiguration("faultlens", folder);
  const chosen: Record<string, unknown> = { trusted: vscode.workspace.isTrusted };
  for (const name of SETTINGS) {
    const found = all.inspect(name);
    chosen[name] = found?.workspaceFolderValue ?? found?.workspaceValue ?? found?.globalValue;
  }
  chosen.python ||= await activeInterpreter(folder);
  return chosen;
}
