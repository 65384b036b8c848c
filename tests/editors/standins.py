"""Stand-ins for Microsoft's Python extensions, which code-server cannot install offline."""

import json
import sys
import zipfile


def python_extension(folder, interpreters):
    """It has the real one's API. Its Select Interpreter command moves on to the next of these."""
    code = """
        const interpreters = %s;
        exports.activate = () => {
          vscode.commands.registerCommand("python.setInterpreter", () => {
            interpreters.shift();
            vscode.window.showInformationMessage("Interpreter selected");
          });
          return { environments: {
            getActiveEnvironmentPath: () => ({ path: interpreters[0] }),
            resolveEnvironment: async (env) => ({ executable: { uri: vscode.Uri.file(env.path) } }),
          } };
        };
    """
    return _package(folder, "python", code % json.dumps(list(map(str, interpreters))), {})


def debugger_extension(folder):
    """It starts the real debugpy."""
    code = """
        exports.activate = () => vscode.debug.registerDebugAdapterDescriptorFactory("debugpy", {
          createDebugAdapterDescriptor: () =>
            new vscode.DebugAdapterExecutable(%s, ["-m", "debugpy.adapter"]),
        });
    """
    contributes = {
        "debuggers": [{"type": "debugpy", "label": "debugpy"}],
        "breakpoints": [{"language": "python"}],
    }
    return _package(folder, "debugpy", code % json.dumps(sys.executable), contributes)


def _package(folder, name, code, contributes):
    manifest = {
        "publisher": "ms-python",
        "name": name,
        "version": "0.0.1",
        "engines": {"vscode": "^1.91.0"},
        "main": "main.js",
        "activationEvents": ["onDebug"],
        "contributes": contributes,
    }
    with zipfile.ZipFile(path := folder / f"{name}.vsix", "w") as vsix:
        vsix.writestr("extension/package.json", json.dumps(manifest))
        vsix.writestr("extension/main.js", f'const vscode = require("vscode");\n{code}')
    return path
