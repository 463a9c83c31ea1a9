package dev.berth.formats;

/**
 * A file that cannot be used. The message is one line for the file's author, in the form {@code
 * file:line: key: problem}, less the parts that are unknown.
 */
public final class InputException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String file;
  private final int line;
  private final String key;
  private final String problem;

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
