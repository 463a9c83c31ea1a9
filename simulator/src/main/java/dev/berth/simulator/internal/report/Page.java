package dev.berth.simulator.internal.report;

import com.google.common.base.Ascii;
import dev.berth.core.plugin.NodeView;
import java.util.List;
import java.util.OptionalDouble;

/** A page of panels that compare some policies. It has no scripts and loads nothing. */
public final class Page {
  private static final int COLOURS = 12;
  private static final int MAX_COLUMNS_IN_HALF = 5;
  private static final int MAX_NOTE = 110;
  private static final int MAX_NOTE_IN_HALF = 30;
  private static final String STYLE =
      """
      :root{--ink:#1c2430;--soft:#5d6877;--line:#e2e6ec;--free:#e4e8ee;--panel:#fff;--back:#f4f6f9}
      *{box-sizing:border-box}
      body{margin:0 auto;max-width:1280px;padding:24px;background:var(--back);color:var(--ink);
        font:14px/1.4 system-ui,sans-serif}
      h1{margin:0;font-size:22px}h2{margin:0;font-size:15px}
      p{margin:2px 0 10px;color:var(--soft);font-size:13px}
      main{display:grid;grid-auto-flow:dense;
        grid-template-columns:repeat(2,minmax(0,1fr));gap:14px;margin-top:6px}
      section{background:var(--panel);border:1px solid var(--line);border-radius:8px;
        padding:14px 16px;overflow-x:auto}
      .wide{grid-column:1/-1}
      @media(max-width:900px){section{grid-column:1/-1}body{padding:12px}}
      .warning{background:#fff6e0;border-color:#e9c96b;overflow-wrap:anywhere}
      table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}
      th,td{padding:2px 0 2px 10px;text-align:right;font-size:13px}
      th{overflow-wrap:anywhere}thead th{color:var(--c);width:15%;min-width:72px}
      thead th:first-child{width:auto}.wide thead th+th{width:7.3%}
      tbody tr{border-top:1px solid var(--line)}
      tbody th{padding-left:0;text-align:left;font-weight:400}
      small{color:var(--soft);font-size:11px}
      td{white-space:nowrap}
      td i{display:block;height:3px;margin-left:auto;border-radius:2px;background:var(--c)}
      .legend{display:flex;flex-wrap:wrap;gap:2px 14px;font-size:12px;margin:4px 0}
      .legend span:before{content:"";display:inline-block;width:10px;height:10px;margin-right:5px;
        border-radius:2px;background:var(--c)}
      .chart{display:block;width:100%}.chart text{font-size:11px;fill:var(--soft)}
      .chart line{stroke:var(--line)}
      .chart polyline{fill:none;stroke:var(--c);stroke-width:1.5;stroke-linejoin:round}
      .chart polyline:hover{stroke-width:3}
      .maps{display:grid;gap:6px;margin-top:8px}
      summary{cursor:pointer;font-weight:600;color:var(--c);overflow-wrap:anywhere}
      summary small{font-weight:400;font-size:12px}
      .racks{display:flex;flex-wrap:wrap;gap:6px 12px;margin-top:4px}
      figure{margin:0}figcaption{font-size:11px;color:var(--soft);overflow-wrap:anywhere}
      figure svg{display:block;max-width:100%;height:auto}
      figure path{fill:var(--c)}figure rect{fill:transparent}
      figure g:hover rect{stroke:var(--ink)}
      .free{--c:var(--free)}.held{--c:#fff}
      figure .held{stroke:var(--ink);stroke-width:.8;stroke-dasharray:2 1}
      .legend .held:before{outline:1px dashed var(--ink);outline-offset:-1px}
      .other{--c:#7b8594}
      .p0{--c:#2563c9}.p1{--c:#d9590b}.p2{--c:#12876a}.p3{--c:#9246c4}.p4{--c:#c22f55}
      .p5{--c:#8a7300}.p6{--c:#0b8aa8}.p7{--c:#59636f}.p8{--c:#d04fa6}.p9{--c:#5c8f14}
      .p10{--c:#7d4a2b}.p11{--c:#23306b}
      .k0{--c:#3d5a98}.k1{--c:#e8a33d}.k2{--c:#56b3a5}.k3{--c:#d1647a}.k4{--c:#9b86cf}
      .k5{--c:#8fb04e}.k6{--c:#6cb4e4}.k7{--c:#a9754f}
      """;

  private final Markup html = new Markup();
  private final List<String> policies;

  public Page(String title, String subtitle, List<String> policies) {
    this.policies = policies;
    html.add(
        """
        <!DOCTYPE html>
        <html lang="en"><head><meta charset="utf-8">
        <meta name="viewport" content="width=device-width,initial-scale=1">
        <meta http-equiv="Content-Security-Policy" content="default-src 'none';style-src 'unsafe-inline'">
        <title>{}</title>
        """,
        title);
    html.add("<style>\n" + STYLE + "</style></head>\n");
    html.add("<body><h1>{}</h1><p>{}</p><main>\n", title, subtitle);
  }

  public void warning(String text) {
    html.add("<section class=\"wide warning\">{}</section>\n", text);
  }

  public void table(Table table) {
    boolean wordy = table.rows().stream().anyMatch(row -> row.note().length() > MAX_NOTE_IN_HALF);
    open(wordy || policies.size() > MAX_COLUMNS_IN_HALF, table.title(), table.note());
    html.add("<table><thead><tr><th></th>");
    for (int i = 0; i < policies.size(); i++) {
      html.add("<th class=\"{}\">{}</th>", colour(i), policies.get(i));
    }
    html.add("</tr></thead><tbody>\n");
    for (Table.Row row : table.rows()) {
      html.add(
          "<tr><th>{} <small>{}</small></th>",
          row.label(),
          Ascii.truncate(row.note(), MAX_NOTE, "..."));
      double scale = table.scale(row);
      List<String> cells = row.unit().format(row.values());
      for (int i = 0; i < policies.size(); i++) {
        OptionalDouble value = row.values().get(i);
        html.add(
            "<td class=\"{}\">{}<i style=\"width:{}%\"></i></td>",
            colour(i), cells.get(i), scale == 0 ? 0.0 : 100 * value.orElse(0) / scale);
      }
      html.add("</tr>\n");
    }
    html.add("</tbody></table></section>\n");
  }

  public void chart(String title, String note, LineChart chart) {
    open(false, title, note);
    chart.draw(html, title, policies);
    html.add("<div class=\"legend\">");
    for (int i = 0; i < policies.size(); i++) {
      html.add("<span class=\"{}\">{}</span>", colour(i), policies.get(i));
    }
    html.add("</div></section>\n");
  }

  /** Adds a map of the same nodes for each policy. */
  public void maps(String title, ClusterMap map, List<List<NodeView>> clusters) {
    open(
        true,
        title,
        "A row of squares is a node and its cards. Point at one to see what it runs. Click a name to open or close its map.");
    map.draw(html, policies, clusters);
    html.add("</section>\n");
  }

  public String finish() {
    return html + "</main></body></html>\n";
  }

  static String colour(int policy) {
    return "p" + policy % COLOURS;
  }

  private void open(boolean wide, String title, String note) {
    html.add(wide ? "<section class=\"wide\">" : "<section>");
    html.add("<h2>{}</h2>", title);
    if (!note.isEmpty()) {
      html.add("<p>{}</p>", note);
    }
  }
}
