package dev.berth.compatibility;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Placed;
import dev.berth.core.decision.Refused;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.module.ModuleDescriptor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApiTest {
  private static final List<Library> LIBRARIES = Library.all();
  private static final Pattern INTERNAL = Pattern.compile("\\.internal\\b");
  private static final Pattern GENERATED = Pattern.compile("[.$]Immutable\\p{Upper}");
  private static final Pattern NAMED_TYPE =
      Pattern.compile("(dev\\.berth|com\\.google)(\\.[a-z]\\w*)+\\.[A-Z][\\w$]*");
  private static final Pattern USE =
      Pattern.compile("(?m)^\\s+(dev\\.berth\\S+)\\s+->\\s+(dev\\.berth\\S+)");
  private static final List<Class<?>> EXPORTED =
      LIBRARIES.stream()
          .flatMap(library -> library.types().stream())
          .filter(ApiTest::isExported)
          .toList();

  @Test
  void signatures_nameOnlyExportedTypes() {
    Set<String> names = EXPORTED.stream().map(Class::getName).collect(toSet());

    assertThat(names).contains("dev.berth.core.Scheduler", "dev.berth.kubernetes.Extender$Builder");
    assertThat(names).filteredOn(GENERATED.asPredicate()).isEmpty();
    assertThat(EXPORTED.stream().flatMap(ApiTest::signatures))
        .filteredOn(
            signature ->
                !NAMED_TYPE
                    .matcher(signature)
                    .results()
                    .map(MatchResult::group)
                    .allMatch(names::contains))
        .isEmpty();
  }

  /** The comparison with an earlier commit relies on this when it lets one gain a method. */
  @Test
  void abstractClasses_cannotBeExtendedByUsers() {
    assertThat(EXPORTED)
        .filteredOn(type -> Modifier.isAbstract(type.getModifiers()))
        .<Executable>flatMap(type -> List.of(type.getDeclaredConstructors()))
        .isNotEmpty()
        .filteredOn(constructor -> isVisible(constructor.getModifiers()))
        .isEmpty();
  }

  /** Patterns over these would stop compiling, which the comparison does not see. */
  @Test
  void recordsAndSealedTypes_keepTheirParts() {
    assertThat(
            EXPORTED.stream()
                .filter(Class::isRecord)
                .map(type -> type.getSimpleName() + " " + type.getRecordComponents().length))
        .contains("Placed 1", "ScorePart 3", "Shortage 3", "HeldAffinity 2", "WeightedScore 2");
    assertThat(Decision.class.getPermittedSubclasses())
        .containsExactlyInAnyOrder(Placed.class, Refused.class);
  }

  @Test
  void modules_exportExactlyThePackagesThatAreNotInternal() throws IOException {
    for (Library library : LIBRARIES) {
      // Its client's jars have no module names, so it can have no descriptor.
      if (library.name().equals("kubernetes")) {
        continue;
      }
      byte[] descriptor = Files.readAllBytes(library.classes().resolve("module-info.class"));
      Set<String> open =
          library.types().stream()
              .filter(ApiTest::isExported)
              .map(Class::getPackageName)
              .collect(toSet());

      assertThat(ModuleDescriptor.read(ByteBuffer.wrap(descriptor)).exports())
          .filteredOn(export -> !export.isQualified())
          .map(ModuleDescriptor.Exports::source)
          .containsExactlyInAnyOrderElementsOf(open);
    }
  }

  /** An annotation's options stay in the class file, and javac warns if it cannot find them. */
  @Test
  void usersCompileWithoutWarnings_thoughTheyLackOurAnnotationProcessor(@TempDir Path folder)
      throws IOException {
    String uses =
        LIBRARIES.stream()
            .flatMap(library -> library.types().stream())
            .filter(ApiTest::isExported)
            .map(type -> type.getCanonicalName() + ".class")
            .collect(joining(", ", "class User { Class<?>[] types = {", "}; }"));
    String path =
        Splitter.on(File.pathSeparator)
            .splitToStream(System.getProperty("java.class.path"))
            .filter(entry -> !entry.contains("immutables"))
            .collect(joining(File.pathSeparator));
    Path source = Files.writeString(folder.resolve("User.java"), uses);
    StringWriter report = new StringWriter();
    PrintWriter out = new PrintWriter(report, true);

    int status =
        ToolProvider.findFirst("javac")
            .orElseThrow()
            .run(out, out, "-Xlint:all,-path", "-proc:none", "-cp", path, source.toString());

    assertThat(report.toString()).isEmpty();
    assertThat(status).isZero();
  }

  @Test
  void packages_haveNoCycles() {
    List<String> args = new ArrayList<>(List.of("-verbose:package", "-e", "dev\\.berth\\..*"));
    // Given a whole module, jdeps would want all that it requires.
    LIBRARIES.forEach(library -> args.add(library.classes().resolve("dev").toString()));
    StringWriter report = new StringWriter();
    PrintWriter out = new PrintWriter(report, true);
    int status =
        ToolProvider.findFirst("jdeps").orElseThrow().run(out, out, args.toArray(String[]::new));
    MutableGraph<String> uses = GraphBuilder.directed().build();
    USE.matcher(report.toString())
        .results()
        .forEach(use -> uses.putEdge(use.group(1), use.group(2)));

    assertThat(status).as("%s", report).isZero();
    assertThat(uses.successors("dev.berth.gang")).contains("dev.berth.core.model");
    assertThat(uses.edges())
        .as("what queues use of other modules' internals")
        .filteredOn(use -> use.source().startsWith("dev.berth.queue"))
        .map(use -> use.target())
        .filteredOn(target -> target.contains(".internal") && !target.startsWith("dev.berth.queue"))
        .containsOnly("dev.berth.gang.internal.policy", "dev.berth.core.internal.text");
    assertThat(uses.edges())
        .as("uses that lie on a cycle")
        .filteredOn(use -> Graphs.reachableNodes(uses, use.target()).contains(use.source()))
        .isEmpty();
  }

  @Test
  void bom_listsExactlyTheLibraries_atTheProjectsVersion() {
    String entry = "project/dependencyManagement/dependencies/dependency/";

    assertThat(Library.pom("bom", "project/version"))
        .hasSize(1)
        .isEqualTo(Library.pom(".", "project/version"));
    assertThat(Library.pom("bom", entry + "groupId")).containsOnly("dev.berth");
    assertThat(Library.pom("bom", entry + "version"))
        .hasSameSizeAs(LIBRARIES)
        .containsOnly("${project.version}");
    assertThat(Library.pom("bom", entry + "artifactId"))
        .containsExactlyInAnyOrderElementsOf(
            LIBRARIES.stream()
                .map(library -> Library.pom(library.name(), "project/artifactId").get(0))
                .toList());
  }

  static boolean isExported(Class<?> type) {
    return isVisible(type.getModifiers())
        && !INTERNAL.matcher(type.getPackageName()).find()
        && (type.getEnclosingClass() == null || isExported(type.getEnclosingClass()));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static Stream<String> signatures(Class<?> type) {
    Stream<String> supertypes =
        Stream.concat(
                Stream.ofNullable(type.getGenericSuperclass()),
                Stream.of(type.getGenericInterfaces()))
            .map(Type::getTypeName)
            .map(parent -> type.toGenericString() + " extends " + parent);
    Stream<String> members =
        Stream.<Member[]>of(
                type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())
            .flatMap(Stream::of)
            .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
            .map(
                member ->
                    member instanceof Field field
                        ? field.toGenericString()
                        : ((Executable) member).toGenericString());
    return Stream.concat(supertypes, members);
  }
}
