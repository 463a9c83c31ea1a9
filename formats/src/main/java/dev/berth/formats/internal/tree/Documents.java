package dev.berth.formats.internal.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.berth.formats.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Reads JSON files, whose names end in {@code .json}, and YAML files. Errors are {@link
 * InputException}s.
 */
public final class Documents {
  private Documents() {}

  /** Reads a file of one document. */
  public static Value read(Path file) {
    List<Value> documents = new ArrayList<>();
    TreeBuilder.read(
        file,
        false,
        (document, none) -> {
          if (document.present() && !documents.isEmpty()) {
            throw document.error("a second document starts here; keep one to a file");
          }
          document.ifPresent(documents::add);
        });
    if (documents.isEmpty()) {
      throw new InputException(file.toString(), 0, "", "the file is empty");
    }
    return documents.get(0);
  }

  /**
   * Hands over each document of a file of any size. The elements of a long list come one at a time
   * and are left out of it, if the list is a document or the {@code items} of what is handed over.
   *
   * @param consumer also takes the keys that came before those {@code items}
   */
  public static void stream(Path file, BiConsumer<Value, Value> consumer) {
    TreeBuilder.read(file, true, consumer);
  }

  /** Reads a file of plain UTF-8 text. */
  public static String text(Path file) {
    try (InputStream in = new MeteredInput(file)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new InputException(file.toString(), 0, "", Syntax.problem("text", e));
    }
  }
}
