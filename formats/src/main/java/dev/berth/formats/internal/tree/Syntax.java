package dev.berth.formats.internal.tree;

import com.google.common.base.CharMatcher;
import com.google.common.base.Throwables;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.LoadSettingsBuilder;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.core.JacksonException;

/** The YAML parser's settings, and the wording of what it and the JSON parser throw. */
public final class Syntax {
  /** The end of one of Jackson's messages, which is about its own settings. */
  private static final Pattern SETTINGS =
      Pattern.compile(
          "(?s)( \\((start marker|for \\w+ starting|not recognized)|: enable `).*|, from `.*`");

  private Syntax() {}

  /** Callers limit the size of the text themselves. */
  public static LoadSettingsBuilder yaml() {
    return LoadSettings.builder()
        .setSchema(new CoreSchema())
        .setCodePointLimit(Integer.MAX_VALUE - 1);
  }

  /** Says in one line why a text in this format could not be read. */
  public static String problem(String format, Exception failure) {
    Throwable cause = Throwables.getRootCause(failure);
    if (cause instanceof NoSuchFileException) {
      return "no such file";
    } else if (cause instanceof AccessDeniedException) {
      return "permission denied";
    } else if (cause instanceof CharacterCodingException) {
      return "the file is not UTF-8 text; save it as UTF-8";
    } else if (cause instanceof IOException) {
      return "cannot be read: " + cause.getMessage();
    }
    String detail = String.valueOf(cause.getMessage());
    if (cause instanceof MarkedYamlEngineException marked) {
      detail = marked.getProblem() + marked.getProblemMark().map(Syntax::noBreakSpace).orElse("");
    } else if (cause instanceof JacksonException known) {
      detail = SETTINGS.matcher(String.valueOf(known.getOriginalMessage())).replaceFirst("");
    }
    return "not valid " + format + ": " + CharMatcher.whitespace().trimAndCollapseFrom(detail, ' ');
  }

  /** The line at which a parser failed, or 0. */
  static int line(Exception failure) {
    if (failure instanceof JacksonException known && known.getLocation() != null) {
      return Math.max(0, known.getLocation().getLineNr());
    }
    return failure instanceof MarkedYamlEngineException marked ? line(marked.getProblemMark()) : 0;
  }

  static int line(Optional<Mark> mark) {
    return mark.map(at -> at.getLine() + 1).orElse(0);
  }

  /** Text pasted from a web page has these, and the parser fails there or on the next line. */
  private static String noBreakSpace(Mark at) {
    String text = new String(at.getBuffer(), 0, at.getBuffer().length);
    int lineStart = text.lastIndexOf('\n', text.offsetByCodePoints(0, at.getPointer()) - 1);
    String fromLineBefore = text.substring(text.lastIndexOf('\n', lineStart - 1) + 1);
    return fromLineBefore
            .lines()
            .limit(lineStart < 0 ? 1 : 2)
            .anyMatch(line -> line.contains("\u00a0"))
        ? "; this line or the one before has a no-break space, so type a plain one"
        : "";
  }
}
