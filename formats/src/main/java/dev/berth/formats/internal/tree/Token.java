package dev.berth.formats.internal.tree;

import static java.util.Objects.requireNonNullElse;

import java.io.InputStream;
import java.util.Set;
import java.util.function.Supplier;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.events.StreamEndEvent;
import org.snakeyaml.engine.v2.parser.Parser;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * One step through a JSON or YAML file. YAML comes straight from the parser under Jackson's YAML
 * module, because Jackson drops the anchors of scalars and limits the others too tightly.
 *
 * @param text a scalar as it was typed, or the anchor that an alias names
 * @param anchor empty if there is none, as is the tag
 */
record Token(Data.Kind kind, int line, String text, String anchor, String tag) {
  private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");

  static Supplier<Token> ofJson(InputStream in) {
    JsonParser parser = new JsonFactory().createParser(ObjectReadContext.empty(), in);
    return () -> {
      Data.Kind kind =
          switch (requireNonNullElse(parser.nextToken(), JsonToken.END_ARRAY)) {
            case START_OBJECT -> Data.Kind.MAPPING;
            case START_ARRAY -> Data.Kind.LIST;
            case END_OBJECT, END_ARRAY -> Data.Kind.END;
            case VALUE_NULL -> Data.Kind.NULL;
            default -> Data.Kind.SCALAR;
          };
      String text = kind == Data.Kind.END ? "" : parser.getString();
      return new Token(kind, parser.currentTokenLocation().getLineNr(), text, "", "");
    };
  }

  static Supplier<Token> ofYaml(InputStream in) {
    // The parser copies a token each time it refills, so a small buffer makes long ones quadratic.
    LoadSettings settings = Syntax.yaml().setBufferSize(1 << 17).build();
    Parser parser = new ParserImpl(settings, new StreamReader(settings, new YamlUnicodeReader(in)));
    return () -> {
      Event event;
      do {
        event = parser.next();
        if (event instanceof NodeEvent node) {
          return of(node);
        }
      } while (!(event instanceof CollectionEndEvent || event instanceof StreamEndEvent));
      return new Token(Data.Kind.END, 0, "", "", "");
    };
  }

  private static Token of(NodeEvent event) {
    int line = Syntax.line(event.getStartMark());
    String anchor = event.getAnchor().map(Anchor::getValue).orElse("");
    if (event instanceof ScalarEvent scalar) {
      String tag = scalar.getTag().orElse("");
      boolean isNull = scalar.isPlain() && tag.isEmpty() && NULLS.contains(scalar.getValue());
      return new Token(
          isNull ? Data.Kind.NULL : Data.Kind.SCALAR, line, scalar.getValue(), anchor, tag);
    }
    if (event instanceof CollectionStartEvent start) {
      Data.Kind kind = start instanceof MappingStartEvent ? Data.Kind.MAPPING : Data.Kind.LIST;
      return new Token(kind, line, "", anchor, start.getTag().orElse(""));
    }
    return new Token(Data.Kind.ALIAS, line, anchor, "", "");
  }
}
