package dev.berth.simulator.internal.report;

import com.google.common.base.Ascii;
import dev.berth.core.plugin.NodeView;
import dev.berth.formats.internal.page.ClusterMap;
import dev.berth.formats.internal.page.Frame;
import dev.berth.formats.internal.page.Markup;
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
      .warning{background:#fff6e0;border-color:#e9c96b;overflow-wrap:anywhere}
      th,td{padding:2px 0 2px 10px;text-align:right;font-size:13px}
      th{overflow-wrap:anywhere}thead th{color:var(--c);width:15%;min-width:72px}
      thead th:first-child{width:auto}.wide thead th+th{width:7.3%}
      tbody th{padding-left:0;text-align:left;font-weight:400}
      td{white-space:nowrap}
      td i{display:block;height:3px;margin-left:auto;border-radius:2px;background:var(--c)}
      .chart{display:block;width:100%}.chart text{font-size:11px;fill:var(--soft)}
      .chart line{stroke:var(--line)}
      .chart polyline{fill:none;stroke:var(--c);stroke-width:1.5;stroke-linejoin:round}
      .chart polyline:hover{stroke-width:3}
      .maps{display:grid;gap:6px;margin-top:8px}
      summary{cursor:pointer;font-weight:600;color:var(--c);overflow-wrap:anywhere}
      summary small{font-weight:400;font-size:12px}
      .p0{--c:#2563c9}.p1{--c:#d9590b}.p2{--c:#12876a}.p3{--c:#9246c4}.p4{--c:#c22f55}
      .p5{--c:#8a7300}.p6{--c:#0b8aa8}.p7{--c:#59636f}.p8{--c:#d04fa6}.p9{--c:#5c8f14}
      .p10{--c:#7d4a2b}.p11{--c:#23306b}
      """;

  private final Markup html;
  private final List<String> policies;

  public Page(String title, String subtitle, List<String> policies) {
    this.policies = policies;
    this.html = Frame.open(title, subtitle, STYLE);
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
    open(true, title, ClusterMap.HOW_TO_READ + " Click a name to open or close its map.");
    map.drawLegend(html, clusters.stream().flatMap(List::stream).toList());
    html.add("<div class=\"maps\">\n");
    for (int i = 0; i < policies.size(); i++) {
      html.add(i == 0 ? "<details open>" : "<details>");
      html.add(
          "<summary class=\"{}\">{} <small>{}</small></summary>",
          colour(i),
          policies.get(i),
          ClusterMap.summary(clusters.get(i)));
      map.draw(html, clusters.get(i));
      html.add("</details>\n");
    }
    html.add("</div></section>\n");
  }

  public String finish() {
    return Frame.close(html);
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
