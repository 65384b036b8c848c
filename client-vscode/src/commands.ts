// The commands. Most only forward to the server.
import * as vscode from "vscode";
import { type Location, MessageType } from "vscode-languageclient";
import type { Connection } from "./connection";
import { reveal, tell } from "./editor";
import { chooseInterpreter } from "./interpreter";
import { Row } from "./rows";

const FORWARDED = [
  ...["rerank", "cancel", "clear", "nextSuspect", "previousSuspect", "explain", "openTest"],
  ...["tryEdit", "dismissLine", "dismissFunction", "restore"],
  ...["focusTest", "unfocus", "muteTest"],
];

export function registerCommands(
  connection: Connection,
  log: vscode.LogOutputChannel,
): vscode.Disposable[] {
  const forward =
    (name: string) =>
    (...given: unknown[]) =>
      connection.execute(`faultlens.${name}`, parametersOf(given));
  const saveAndForward =
    (name: string) =>
    async (...given: unknown[]) => {
      if (vscode.workspace.isTrusted) await saveFiles();
      await forward(name)(...given);
    };
  const run = async (...given: unknown[]) => {
    await vscode.commands.executeCommand("faultlens.suspects.focus", { preserveFocus: true });
    await saveAndForward("run")(...given);
  };

  const commands: Record<string, (...given: never[]) => unknown> = {
    ...Object.fromEntries(FORWARDED.map((name) => [name, forward(name)])),
    run,
    debugTest: saveAndForward("debugTest"),
    chooseRanker: async () => {
      const name = await pickRanker(connection);
      if (name) await forward("chooseRanker")(name);
    },
    setUp: () => connection.setUp(),
    setUpAndRun: async () => {
      await connection.setUp();
      if (connection.condition !== "absent") await run();
    },
    restart: () => connection.restart(),
    reveal: (location: Location) => reveal(location),
    chooseInterpreter,
    toggleRunOnSave,
    openSettings: () =>
      vscode.commands.executeCommand("workbench.action.openSettings", "faultlens."),
    showLogs: () => log.show(true),
  };
  return Object.entries(commands).map(([name, command]) =>
    vscode.commands.registerCommand(
      `faultlens.${name}`,
      command as (...given: unknown[]) => unknown,
    ),
  );
}

/** Unlike `saveAll`, this includes a file that was edited while no tab showed it. */
async function saveFiles(): Promise<void> {
  const edited = vscode.workspace.textDocuments.filter((d) => d.isDirty && d.uri.scheme === "file");
  await Promise.all(edited.map((document) => document.save()));
}

/** Lenses give strings, and the view's menus give the row that was clicked. */
function parametersOf(given: unknown[]): string[] {
  return given[0] instanceof Row ? given[0].parameters : given.filter((x) => typeof x === "string");
}

async function pickRanker({ folders }: Connection): Promise<string | undefined> {
  const names = new Set(folders.flatMap((folder) => folder.rankers));
  const items = [...names].map((label) => {
    const isShown = folders.some((folder) => folder.results?.ranker === label);
    return { label, description: isShown ? "current" : "" };
  });
  return (await vscode.window.showQuickPick(items, { title: "Rank with" }))?.label;
}

async function toggleRunOnSave(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("faultlens");
  const isOn = !settings.get("runOnSave");
  await settings.update("runOnSave", isOn, vscode.ConfigurationTarget.Global);
  void tell(`Run on save is ${isOn ? "on" : "off"}.`, MessageType.Info, []);
}
