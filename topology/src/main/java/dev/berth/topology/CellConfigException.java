package dev.berth.topology;

import java.util.List;
import java.util.stream.Collectors;

/** Everything that is wrong with a cell configuration. */
public final class CellConfigException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /**
   * One fault.
   *
   * @param place a key path in HiveD's format, such as {@code physicalCluster.physicalCells[2]}
   */
  public record Problem(String place, String message) {}

  private final transient List<Problem> problems;

  CellConfigException(List<Problem> problems) {
    super(
        problems.stream()
            .map(problem -> "\n  " + problem.place() + ": " + problem.message())
            .collect(Collectors.joining("", "the cell configuration cannot be used:", "")));
    this.problems = List.copyOf(problems);
  }

  public List<Problem> problems() {
    return problems;
  }
}
