// Builds faultlens.vsix: the client, its panel's script, and the server as a wheel.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import process from "node:process";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
const shared = { bundle: true, minify: true, outdir: "dist" };
await build({
  ...shared,
  entryPoints: ["src/extension.ts"],
  platform: "node",
  external: ["vscode"],
});
await build({ ...shared, entryPoints: ["src/webview/why.ts"] });

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
execFileSync(python, ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", ".."], {
  stdio: "inherit",
});

await createVSIX({
  packagePath: process.argv[2] ?? "faultlens.vsix",
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
