// Highlights and overview ruler marks. The edge's width tells the grades apart without colour.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { shows } from "./editor";
import { type Grade, marksOf } from "./protocol";

const EDGES: Record<Grade, number> = { strong: 3, medium: 2, weak: 1 };

export function showHighlights(connection: Connection): vscode.Disposable {
  const styles = Object.entries(EDGES).map(([grade, width]) => ({
    grade,
    style: vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor(`faultlens.${grade}Background`),
      borderColor: new vscode.ThemeColor(`faultlens.${grade}`),
      borderStyle: "solid",
      borderWidth: `0 0 0 ${width}px`,
      overviewRulerColor: new vscode.ThemeColor(`faultlens.${grade}`),
      overviewRulerLane: vscode.OverviewRulerLane.Full,
      rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    }),
  }));

  const update = () => {
    const marks = marksOf(connection.folders).filter((mark) => mark.rank);
    for (const editor of vscode.window.visibleTextEditors) {
      const here = marks.filter((mark) => shows(editor, vscode.Uri.parse(mark.location.uri)));
      for (const { grade, style } of styles) {
        const ranges = here
          .filter((mark) => mark.grade === grade)
          .map(({ location: { range }, lastLine }) => {
            const { line, character } = range.start;
            return new vscode.Range(line, character, lastLine, character + 1);
          });
        editor.setDecorations(style, ranges);
      }
    }
  };
  return vscode.Disposable.from(
    ...styles.map(({ style }) => style),
    connection.onChange(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
  );
}
