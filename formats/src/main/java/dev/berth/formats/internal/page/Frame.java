package dev.berth.formats.internal.page;

/** The start and end of a page of panels. It runs no script and loads nothing. */
public final class Frame {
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
      table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}
      tbody tr{border-top:1px solid var(--line)}
      small{color:var(--soft);font-size:11px}
      .legend{display:flex;flex-wrap:wrap;gap:2px 14px;font-size:12px;margin:4px 0}
      .legend span:before{content:"";display:inline-block;width:10px;height:10px;margin-right:5px;
        border-radius:2px;background:var(--c)}
      """;

  private Frame() {}

  /**
   * Begins a page, up to where its panels go.
   *
   * @param style the page's own rules, which are not escaped
   */
  public static Markup open(String title, String subtitle, String style) {
    Markup html = new Markup();
    html.add(
        """
        <!DOCTYPE html>
        <html lang="en"><head><meta charset="utf-8">
        <meta name="viewport" content="width=device-width,initial-scale=1">
        <meta http-equiv="Content-Security-Policy" content="default-src 'none';style-src 'unsafe-inline';base-uri 'none';form-action 'self'">
        <title>{}</title>
        """,
        title);
    html.add("<style>\n" + STYLE + ClusterMap.STYLE + style + "</style></head>\n");
    html.add("<body><h1>{}</h1><p>{}</p><main>\n", title, subtitle);
    return html;
  }

  public static String close(Markup html) {
    return html + "</main></body></html>\n";
  }
}
