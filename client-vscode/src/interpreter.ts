// Which Python runs the tests. Without a choice here, the server finds the project's own.
import * as vscode from "vscode";

interface PythonApi {
  environments: {
    getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
    resolveEnvironment(path: unknown): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  };
}

/** The Python extension is optional, and runs a project's interpreters, so it needs trust. */
async function pythonApi(): Promise<PythonApi | undefined> {
  const extension = vscode.extensions.getExtension<PythonApi>("ms-python.python");
  return vscode.workspace.isTrusted ? extension?.activate() : undefined;
}

export async function activeInterpreter(folder?: vscode.Uri): Promise<string | undefined> {
  const environments = (await pythonApi())?.environments;
  const active = await environments?.resolveEnvironment(
    environments.getActiveEnvironmentPath(folder),
  );
  return active?.executable.uri?.fsPath;
}

export async function chooseInterpreter(): Promise<void> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const isSet = (folder: vscode.WorkspaceFolder) =>
    vscode.workspace.getConfiguration("faultlens", folder).get("python");
  if (!folders.some(isSet) && (await pythonApi())) {
    await vscode.commands.executeCommand("python.setInterpreter");
    return;
  }
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  if (!folder) return;
  const settings = vscode.workspace.getConfiguration("faultlens", folder);
  const path = await vscode.window.showInputBox({
    title: "The Python that runs the tests",
    prompt: "An interpreter that has pytest, or its environment's folder",
    placeHolder: ".venv",
    value: settings.get("python"),
  });
  if (path === undefined) return;
  await settings.update("python", path || undefined, vscode.ConfigurationTarget.WorkspaceFolder);
}
