package dev.berth.formats;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;
import java.util.stream.Collectors;

/**
 * A file that cannot be used. The message is one line for the file's author, in the form {@code
 * file:line: key: problem}, less the parts that are unknown. Several {@link #problems} found
 * together have a line each, under a heading. The wording may change between releases.
 */
public final class InputException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String file;
  private final int line;
  private final String key;
  private final String problem;
  private final InputException[] several;

  /**
   * Describes a fault at a place.
   *
   * @param line counted from 1, or 0 if the fault is the whole file's
   * @param key a key path or a column's name, or empty
   * @param problem the value, the rule and the remedy
   */
  public InputException(String file, int line, String key, String problem) {
    super(file + (line > 0 ? ":" + line : "") + ": " + (key.isEmpty() ? "" : key + ": ") + problem);
    this.file = file;
    this.line = line;
    this.key = key;
    this.problem = problem;
    this.several = new InputException[0];
  }

  private InputException(InputException first, List<InputException> all) {
    super(
        all.stream()
            .map(each -> "\n  " + each.getMessage())
            .collect(Collectors.joining("", first.file + " has " + all.size() + " problems:", "")));
    this.file = first.file;
    this.line = first.line;
    this.key = first.key;
    this.problem = first.problem;
    this.several = all.toArray(InputException[]::new);
  }

  /**
   * Returns one error for one or more faults of a file. Its own place is that of the first.
   *
   * @throws IllegalArgumentException if the list is empty
   */
  public static InputException of(List<InputException> problems) {
    checkArgument(!problems.isEmpty(), "there is no problem to report; give at least one");
    return problems.size() == 1 ? problems.get(0) : new InputException(problems.get(0), problems);
  }

  /** Each fault with its own place: this one alone, or those that it was made of. */
  public List<InputException> problems() {
    return several.length == 0 ? List.of(this) : List.of(several);
  }

  /** The file, as the user named it. */
  public String file() {
    return file;
  }

  /** The line, counted from 1, or 0 if the fault is the whole file's. */
  public int line() {
    return line;
  }

  /** A key path such as {@code steps[2].submit.name}, a column's name, or empty. */
  public String key() {
    return key;
  }

  /** What is wrong, without the place. */
  public String problem() {
    return problem;
  }
}
