// Finding a server, and setting up the bundled one. Nothing here runs from a workspace's folder.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";
import { activeInterpreter } from "./interpreter";

const WINDOWS = process.platform === "win32";
const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const IS_RECENT = "import sys; sys.exit(sys.version_info < (3, 11))";

export class Installation {
  private readonly storage: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.storage = context.globalStorageUri.fsPath;
  }

  /** The configured server, the bundled one if it is set up, or one on the PATH. */
  async find(): Promise<Executable | undefined> {
    await fs.mkdir(this.storage, { recursive: true });
    const options = { cwd: this.storage };
    const configured = vscode.workspace.getConfiguration("faultlens").get<string>("serverPath");
    const { python, marker } = await this.bundle();
    if (!configured && existsSync(marker) && existsSync(python)) {
      return { command: python, args: ["-I", "-m", "faultlens", "serve"], options };
    }
    const command = configured || onPath("faultlens");
    return command ? { command, args: ["serve"], options } : undefined;
  }

  async setUp(): Promise<void> {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: "Setting up Faultlens",
      cancellable: true,
    };
    await vscode.window.withProgress(options, async (progress, token) => {
      const { wheel, folder, python, marker } = await this.bundle();
      const run = (command: string, ...args: string[]) =>
        this.run(command, args, token, (message) => progress.report({ message }));
      await fs.rm(folder, { recursive: true, force: true });
      progress.report({ message: "Creating its environment" });
      const uv = onPath("uv");
      if (uv) {
        await run(uv, "venv", "--no-project", "--python", ">=3.11", folder);
        await run(uv, "pip", "install", "--compile-bytecode", "--python", python, wheel);
      } else {
        await run(await this.recentPython(token), "-I", "-m", "venv", folder);
        await run(python, "-I", "-m", "pip", "install", "--no-input", wheel);
      }
      await fs.writeFile(marker, "");
      await this.removeOthers(folder);
    });
  }

  /** Each build of the server has an environment of its own, so an update never mixes versions. */
  private async bundle() {
    const dist = this.context.asAbsolutePath("dist");
    const wheel = path.join(dist, (await fs.readdir(dist)).find((f) => f.endsWith(".whl")) ?? "");
    const digest = createHash("sha256").update(await fs.readFile(wheel));
    const folder = path.join(this.storage, `server-${digest.digest("hex").slice(0, 12)}`);
    const python = path.join(folder, WINDOWS ? "Scripts/python.exe" : "bin/python");
    return { wheel, folder, python, marker: path.join(folder, "ready") };
  }

  private async recentPython(token: vscode.CancellationToken): Promise<string> {
    for (const python of [...PYTHONS.map(onPath), await activeInterpreter()]) {
      try {
        if (python)
          return await this.run(python, ["-I", "-c", IS_RECENT], token).then(() => python);
      } catch (error) {
        if (error instanceof vscode.CancellationError) throw error;
      }
    }
    throw new NoPythonError();
  }

  private async removeOthers(current: string): Promise<void> {
    for (const name of await fs.readdir(this.storage)) {
      const folder = path.join(this.storage, name);
      if (name.startsWith("server-") && folder !== current) {
        // On Windows this fails while another window still uses it.
        await fs.rm(folder, { recursive: true }).catch((error) => this.log.warn(String(error)));
      }
    }
  }

  private run(
    command: string,
    args: string[],
    token: vscode.CancellationToken,
    report?: (step: string) => void,
  ): Promise<void> {
    this.log.info([command, ...args].join(" "));
    const child = spawn(command, args, { cwd: this.storage, stdio: ["ignore", "pipe", "pipe"] });
    const cancellation = token.onCancellationRequested(() => child.kill());
    let last = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        this.log.info(text.trimEnd());
        last = text.trim().split("\n").pop() || last;
        const step = /^\s*(Collecting [\w-]+|Downloading [a-z]+|Installing)/m.exec(text)?.[1];
        if (step) report?.(step);
      });
    }
    return new Promise<void>((resolve, reject) => {
      child.on("error", reject).on("close", (status) => {
        if (token.isCancellationRequested) reject(new vscode.CancellationError());
        else if (status === 0) resolve();
        else reject(new Error(last || `${command} ended with status ${status}`));
      });
    }).finally(() => void cancellation.dispose());
  }
}

export class NoPythonError extends Error {
  constructor() {
    super(
      "Its server needs Python 3.11 or later, or uv, on the PATH. Your project's can be older.",
    );
  }
}

/** An activated environment may have put a workspace's folder on the PATH, which is passed over. */
function onPath(name: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .filter((folder) => !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder)))
    .map((folder) => path.join(folder, WINDOWS ? `${name}.exe` : name))
    .find(existsSync);
}
