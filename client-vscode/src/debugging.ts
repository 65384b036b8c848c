// Running one test under a debugger, with a breakpoint on a suspect.
import * as vscode from "vscode";
import { toLocation } from "./editor";
import type { Launch } from "./protocol";

export async function debug(launch: Launch): Promise<void> {
  const place = toLocation(launch.breakpoint);
  const cwd = vscode.Uri.parse(launch.folder);
  if (vscode.extensions.getExtension("ms-python.debugpy")) {
    await debugInEditor(launch, place, cwd);
  } else {
    debugInTerminal(launch, place, cwd);
  }
}

async function debugInEditor(launch: Launch, place: vscode.Location, cwd: vscode.Uri) {
  const isThere = vscode.debug.breakpoints.some(
    (other) =>
      other instanceof vscode.SourceBreakpoint &&
      other.enabled &&
      other.location.uri.toString() === place.uri.toString() &&
      other.location.range.start.line === place.range.start.line,
  );
  const line = new vscode.Location(place.uri, new vscode.Position(place.range.start.line, 0));
  const added = isThere ? [] : [new vscode.SourceBreakpoint(line)];
  vscode.debug.addBreakpoints(added);

  const name = "Faultlens";
  const finish = () => {
    vscode.debug.removeBreakpoints(added);
    ending.dispose();
  };
  const ending = vscode.debug.onDidTerminateDebugSession((session) => {
    if (session.name === name) finish();
  });
  const started = await vscode.debug.startDebugging(vscode.workspace.getWorkspaceFolder(cwd), {
    name,
    type: "debugpy",
    request: "launch",
    python: launch.python,
    module: "pytest",
    args: launch.args,
    cwd: cwd.fsPath,
    console: "internalConsole",
  });
  if (!started) finish();
}

/** Without the Python Debugger extension, pdb does the same. No shell reads the arguments. */
function debugInTerminal(launch: Launch, place: vscode.Location, cwd: vscode.Uri) {
  const stop = `break ${place.uri.fsPath}:${place.range.start.line + 1}`;
  const pdb = ["-m", "pdb", "-c", stop, "-c", "continue"];
  const shellArgs = [...pdb, "-m", "pytest", "--capture=no", ...launch.args];
  vscode.window.createTerminal({ name: "pdb", shellPath: launch.python, shellArgs, cwd }).show();
}
