package dev.berth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.plugin.Score;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Plugins that are compiled against core alone, and packed as a user would. */
record PluginJars(Path folder) {
  private static final String SOURCE =
      """
      package acme;

      import dev.berth.core.model.*;
      import dev.berth.core.plugin.*;
      import java.util.Map;

      public class My {
        public static class PreferB implements Score {
          public NodeScore prepare(Pod pod, ClusterView cluster) {
            return node -> node.name().equals("b") ? 100 : 0;
          }
        }

        public static class Avoid implements Filter {
          private final String node;
          public Avoid() { this(Map.of()); }
          public Avoid(Map<String, String> args) {
            node = args.getOrDefault("node", "a");
            if (node.isEmpty()) throw new IllegalArgumentException("node is empty; name one");
          }
          public String name() { return "avoid"; }
          public NodeFilter prepare(Pod pod, ClusterView cluster) {
            return view -> !view.name().equals(node);
          }
        }

        public static class Clash extends PreferB {
          public String name() { return "packing"; }
        }

        public static class NoDefault extends PreferB {
          public NoDefault(int unused) {}
        }

        public static class Throws extends PreferB {
          public Throws() { throw new IllegalStateException("no licence"); }
        }

        public static class Absent {}

        public static class NeedsAbsent extends PreferB {
          static final Object LIBRARY = new Absent();
        }
      }
      """;

  static PluginJars compile(Path folder) throws IOException, URISyntaxException {
    Path source = Files.writeString(folder.resolve("My.java"), SOURCE);
    File core = new File(Score.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String[] options = {"-proc:none", "-cp", core.getPath(), "-d", "" + folder, "" + source};
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options)).isZero();
    Files.delete(folder.resolve("acme/My$Absent.class"));
    return new PluginJars(folder);
  }

  /** Returns a jar of every class, which lists a class for each service: {@code Score=PreferB}. */
  String jar(String... services) throws IOException {
    Path jar = Files.createTempFile(folder, "plugins", ".jar");
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar));
        Stream<Path> classes = Files.list(folder.resolve("acme"))) {
      for (Path file : classes.toList()) {
        out.putNextEntry(new JarEntry("acme/" + file.getFileName()));
        Files.copy(file, out);
      }
      for (String service : services) {
        String[] parts = service.split("=", 2);
        out.putNextEntry(new JarEntry("META-INF/services/dev.berth.core.plugin." + parts[0]));
        out.write((parts[1].isEmpty() ? "" : "acme.My$" + parts[1]).getBytes(UTF_8));
      }
    }
    return jar.toString();
  }
}
