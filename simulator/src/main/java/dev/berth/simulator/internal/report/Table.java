package dev.berth.simulator.internal.report;

import dev.berth.formats.internal.text.Unit;
import java.util.List;
import java.util.OptionalDouble;

/**
 * Figures with a column for each policy.
 *
 * @param oneScale whether all rows are of one kind, so that their bars can be compared
 */
public record Table(String title, String note, List<Row> rows, boolean oneScale) {
  /** One figure for each policy. */
  public record Row(String label, String note, Unit unit, List<OptionalDouble> values) {
    public double largest() {
      return values.stream().flatMapToDouble(OptionalDouble::stream).max().orElse(0);
    }
  }

  /** The value that a full bar stands for. */
  double scale(Row row) {
    if (row.unit() == Unit.PERCENT || row.unit() == Unit.FINE_PERCENT) {
      return 100;
    }
    return oneScale ? rows.stream().mapToDouble(Row::largest).max().orElse(0) : row.largest();
  }
}
