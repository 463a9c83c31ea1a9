package dev.berth.topology;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Everything that is wrong with a cell configuration. */
public final class CellConfigException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** One fault. Immutable; users only read it. */
  public interface Problem {
    /** A key path in HiveD's format, such as {@code physicalCluster.physicalCells[2]}. */
    String place();

    /** The value, the rule and the remedy. The wording may change. */
    String message();
  }

  private final transient @Nullable List<Problem> problems;

  CellConfigException(List<Problem> problems) {
    super(
        problems.stream()
            .map(problem -> "\n  " + problem.place() + ": " + problem.message())
            .collect(Collectors.joining("", "the cell configuration cannot be used:", "")));
    this.problems = List.copyOf(problems);
  }

  /** In the order found. Empty once deserialized; the message has them all. */
  public List<Problem> problems() {
    return problems == null ? List.of() : problems;
  }
}
