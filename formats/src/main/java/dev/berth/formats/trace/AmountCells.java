package dev.berth.formats.trace;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Resource;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a job's cpu, memory and cards, in the units of {@link Resource}. */
final class AmountCells {
  static final long MEBIBYTE = 1 << 20;

  /** A lone m is left out: to Kubernetes it means thousandths. */
  private static final Pattern BYTES =
      Pattern.compile("(?i)(\\d+(?:\\.\\d+|,\\d\\d?)?) ?(?!(?-i:m)$)([kmgtp])(i?)b?");

  private static final String MEMORY = "an amount with its unit, as in 512Mi, 32Gi or 64GB";

  private AmountCells() {}

  static long cpu(CsvRow row) {
    return row.has("cpu")
        ? amount(row, Resource.CPU, "cpu", row.decimal("cpu"), "cores, as in 4 or 500m")
        : 0;
  }

  static long memory(CsvRow row) {
    if (!row.has("memory")) {
      return 0;
    }
    long bytes = amount(row, Resource.MEMORY, "memory", asQuantity(row.decimal("memory")), MEMORY);
    if (bytes > 0 && bytes < MEBIBYTE) {
      throw row.fault(
          "memory", "write " + MEMORY + ", of 1Mi or more" + row.unitAdvice("memory", "Gi"));
    }
    return bytes;
  }

  static long gpus(CsvRow row, long mostCards, String whose) {
    String form = "0 to " + mostCards + " whole cards for " + whose + ", or a share below 1";
    long gpus = amount(row, Resource.GPU, "gpus", row.decimal("gpus"), form);
    if (gpus > mostCards * Gpu.WHOLE || (gpus > Gpu.WHOLE && gpus % Gpu.WHOLE != 0)) {
      throw row.fault("gpus", "write " + form);
    }
    return gpus;
  }

  private static String asQuantity(String text) {
    Matcher parts = BYTES.matcher(text);
    if (!parts.matches()) {
      return text;
    }
    String prefix = parts.group(2).toUpperCase(Locale.ROOT);
    String unit = parts.group(3).isEmpty() ? prefix.replace('K', 'k') : prefix + "i";
    return parts.group(1).replace(',', '.') + unit;
  }

  private static long amount(
      CsvRow row, Resource resource, String column, String quantity, String form) {
    try {
      return resource.parse(quantity);
    } catch (IllegalArgumentException e) {
      throw row.fault(column, "write " + form);
    }
  }
}
