package dev.berth.formats.internal.page;

import com.google.common.html.HtmlEscapers;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Builds HTML from templates. Values are always escaped, so none can become markup. */
public final class Markup {
  private static final String SLOT = "{}";

  private final StringBuilder html = new StringBuilder();

  /** Appends a literal template, with a value in place of each pair of braces. */
  public void add(String template, Object... values) {
    int from = 0;
    for (Object value : values) {
      int slot = template.indexOf(SLOT, from);
      html.append(template, from, slot).append(spell(value));
      from = slot + SLOT.length();
    }
    html.append(template, from, template.length());
  }

  public static String number(double value) {
    return BigDecimal.valueOf(value)
        .setScale(2, RoundingMode.HALF_UP)
        .stripTrailingZeros()
        .toPlainString();
  }

  private static String spell(Object value) {
    return value instanceof Double decimal
        ? number(decimal)
        : HtmlEscapers.htmlEscaper().escape(value.toString());
  }

  @Override
  public String toString() {
    return html.toString();
  }
}
