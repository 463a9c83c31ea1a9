package dev.berth.formats.internal.tree;

import com.google.common.base.Ascii;
import dev.berth.formats.InputException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.parser.Parser;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * Reads a file of one document. YAML comes from the parser under Jackson's YAML module, whose
 * events carry every anchor, tag and quoting style.
 */
public final class Documents {
  private static final int MAX_MEBIBYTES = 8;
  private static final int MAX_BYTES = MAX_MEBIBYTES << 20;
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
  private static final String STANDARD_TAG = "tag:yaml.org,2002:";
  private static final Set<String> HARMLESS_TAGS =
      Set.of("str", "int", "float", "bool", "map", "seq");

  // The parser copies a token each time it refills, so a small buffer makes long ones quadratic.
  private static final LoadSettings YAML =
      LoadSettings.builder().setCodePointLimit(MAX_BYTES).setBufferSize(1 << 17).build();

  private Documents() {}

  /** Reads JSON if the name ends in {@code .json}, and otherwise YAML. */
  public static Value read(Path path) {
    String file = path.toString();
    byte[] bytes = bytes(path);
    TreeBuilder tree = new TreeBuilder(file);
    if (Ascii.toLowerCase(file).endsWith(".json")) {
      readJson(bytes, tree);
    } else {
      readYaml(bytes, tree);
    }
    return tree.finish();
  }

  /** Reads a file of plain UTF-8 text. */
  public static String text(Path path) {
    return new String(bytes(path), StandardCharsets.UTF_8);
  }

  private static byte[] bytes(Path path) {
    String problem;
    try (InputStream in = Files.newInputStream(path)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      if (bytes.length <= MAX_BYTES) {
        return bytes;
      }
      problem = "the file is too large; the limit is " + MAX_MEBIBYTES + " MiB";
    } catch (NoSuchFileException e) {
      problem = "no such file";
    } catch (AccessDeniedException e) {
      problem = "permission denied";
    } catch (IOException e) {
      problem = "cannot be read: " + e.getMessage();
    }
    throw new InputException(path.toString(), 0, "", problem);
  }

  private static void readJson(byte[] bytes, TreeBuilder tree) {
    try (JsonParser parser = new JsonFactory().createParser(ObjectReadContext.empty(), bytes)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        int line = parser.currentTokenLocation().getLineNr();
        switch (token) {
          case START_OBJECT -> tree.start(Data.Kind.MAPPING, line, null);
          case START_ARRAY -> tree.start(Data.Kind.LIST, line, null);
          case END_OBJECT, END_ARRAY -> tree.end();
          case VALUE_NULL -> tree.scalar(Data.Kind.NULL, line, "null", null);
          default -> tree.scalar(Data.Kind.SCALAR, line, parser.getString(), null);
        }
      }
    } catch (JacksonException e) {
      int line = e.getLocation() == null ? 0 : Math.max(0, e.getLocation().getLineNr());
      // The rest of the parser's message is about its own settings.
      String problem =
          e.getOriginalMessage()
              .replaceFirst(
                  "(?s)( \\((start marker|for \\w+ starting|not recognized)|: enable `).*", "");
      throw tree.error(line, "not valid JSON: " + problem);
    }
  }

  private static void readYaml(byte[] bytes, TreeBuilder tree) {
    try {
      Parser parser =
          new ParserImpl(
              YAML, new StreamReader(YAML, new YamlUnicodeReader(new ByteArrayInputStream(bytes))));
      while (parser.hasNext()) {
        Event event = parser.next();
        if (event instanceof NodeEvent node) {
          addYaml(node, tree);
        } else if (event instanceof CollectionEndEvent) {
          tree.end();
        }
      }
    } catch (MarkedYamlEngineException e) {
      int line = line(e.getProblemMark());
      throw tree.error(line, "not valid YAML: " + e.getProblem() + noBreakSpace(bytes, line));
    } catch (YamlEngineException e) {
      throw tree.error(
          0,
          e.getCause() instanceof CharacterCodingException
              ? "the file is not UTF-8 text; save it as UTF-8"
              : "not valid YAML: " + e.getMessage());
    }
  }

  /** Text pasted from a page has these, and the parser stumbles there or on the next line. */
  private static String noBreakSpace(byte[] bytes, int line) {
    return new String(bytes, StandardCharsets.UTF_8)
            .lines()
            .limit(line)
            .skip(Math.max(0, line - 2))
            .anyMatch(text -> text.contains("\u00a0"))
        ? "; this line or the one before has a no-break space, so type a plain one"
        : "";
  }

  private static void addYaml(NodeEvent event, TreeBuilder tree) {
    int line = line(event.getStartMark());
    String anchor = event.getAnchor().map(Anchor::getValue).orElse(null);
    if (event instanceof AliasEvent alias) {
      tree.alias(line, alias.getAlias().getValue());
    } else if (event instanceof ScalarEvent scalar) {
      checkTag(scalar.getTag(), line, tree);
      boolean isNull =
          scalar.isPlain() && scalar.getTag().isEmpty() && NULLS.contains(scalar.getValue());
      tree.scalar(isNull ? Data.Kind.NULL : Data.Kind.SCALAR, line, scalar.getValue(), anchor);
    } else if (event instanceof CollectionStartEvent start) {
      checkTag(start.getTag(), line, tree);
      tree.start(
          start instanceof MappingStartEvent ? Data.Kind.MAPPING : Data.Kind.LIST, line, anchor);
    }
  }

  private static void checkTag(Optional<String> tag, int line, TreeBuilder tree) {
    if (tag.isPresent() && !HARMLESS_TAGS.contains(tag.get().replace(STANDARD_TAG, ""))) {
      throw tree.error(
          line, "the tag " + tag.get() + " is not supported; remove it, or quote the value");
    }
  }

  private static int line(Optional<Mark> mark) {
    return mark.map(at -> at.getLine() + 1).orElse(0);
  }
}
