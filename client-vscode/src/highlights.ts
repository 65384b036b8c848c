// Highlights and overview ruler marks. The edge's width tells the grades apart without colour.
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { shows } from "./editor";
import { type Grade, marksOf } from "./protocol";

const EDGES: Record<Grade, number> = { strong: 3, medium: 2, weak: 1 };
/** A longer statement, such as a table, is tinted only at its first line. */
const MOST_TINTED_LINES = 5;

export function showHighlights(connection: Connection): vscode.Disposable {
  const { createTextEditorDecorationType: style } = vscode.window;
  const whole = { isWholeLine: true, rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed };
  const styles = Object.entries(EDGES).map(([grade, width]) => ({
    grade,
    edge: style({
      ...whole,
      borderColor: new vscode.ThemeColor(`faultlens.${grade}`),
      borderStyle: "solid",
      borderWidth: `0 0 0 ${width}px`,
    }),
    tint: style({
      ...whole,
      backgroundColor: new vscode.ThemeColor(`faultlens.${grade}Background`),
      overviewRulerColor: new vscode.ThemeColor(`faultlens.${grade}`),
      overviewRulerLane: vscode.OverviewRulerLane.Full,
    }),
  }));

  const update = () => {
    const marks = marksOf(connection.folders).filter((mark) => mark.rank);
    for (const editor of vscode.window.visibleTextEditors) {
      const here = marks.filter((mark) => shows(editor, vscode.Uri.parse(mark.location.uri)));
      for (const { grade, edge, tint } of styles) {
        const ranges = here
          .filter((mark) => mark.grade === grade)
          .map(({ location: { range }, lastLine }) => {
            const { line, character } = range.start;
            return new vscode.Range(line, character, lastLine, character + 1);
          });
        editor.setDecorations(edge, ranges);
        editor.setDecorations(tint, ranges.map(tintedPart));
      }
    }
  };
  return vscode.Disposable.from(
    ...styles.flatMap(({ edge, tint }) => [edge, tint]),
    connection.onChange(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
  );
}

function tintedPart(range: vscode.Range): vscode.Range {
  const isLong = range.end.line - range.start.line >= MOST_TINTED_LINES;
  return isLong ? range.with({ end: range.start.translate(0, 1) }) : range;
}
