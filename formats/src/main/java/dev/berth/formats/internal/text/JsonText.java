package dev.berth.formats.internal.text;

import java.io.PrintWriter;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** Writes the JSON documents that commands and simulations print. */
public final class JsonText {
  private static final ObjectWriter WRITER =
      JsonMapper.builder()
          .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .build()
          .writer()
          .with(
              new DefaultPrettyPrinter(
                  Separators.createDefaultInstance()
                      .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                      .withObjectEmptySeparator("")
                      .withArrayEmptySeparator("")));

  private JsonText() {}

  /** Prints maps, lists, records, text, numbers and nulls as one indented document. */
  public static void print(PrintWriter out, Object document) {
    WRITER.writeValue(out, document);
    out.println();
  }

  /** Like {@link #print}, without the end of the line. */
  public static String of(Object document) {
    return WRITER.writeValueAsString(document);
  }
}
