package dev.berth.compatibility;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

/** A module with a Java API, as this build has compiled it. */
record Library(String name) {
  /** Finds them in the build's own list, so that a new one cannot be overlooked. */
  static List<Library> all() {
    return pom(".", "project/modules/module").stream()
        .filter(module -> !pom(module, "project/packaging").contains("pom"))
        .filter(module -> !pom(module, "project/properties/api.none").contains("true"))
        .map(Library::new)
        .toList();
  }

  /** Returns the text of each element at a path such as {@code project/version}. */
  static List<String> pom(String module, String path) {
    InputSource pom = new InputSource(Path.of("..", module, "pom.xml").toUri().toString());
    try {
      NodeList found =
          (NodeList)
              XPathFactory.newInstance()
                  .newXPath()
                  .evaluate(
                      path.replaceAll("[^/]+", "*[local-name()='$0']"),
                      pom,
                      XPathConstants.NODESET);
      return IntStream.range(0, found.getLength())
          .mapToObj(i -> found.item(i).getTextContent())
          .toList();
    } catch (XPathExpressionException e) {
      throw new IllegalStateException(e);
    }
  }

  Path classes() {
    return Path.of("..", name, "target", "classes");
  }

  /** All but {@code module-info} and {@code package-info}. */
  List<Path> classFiles() {
    try (Stream<Path> files = Files.walk(classes())) {
      return files
          .filter(
              file ->
                  file.toString().endsWith(".class") && !file.toString().endsWith("-info.class"))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<Class<?>> types() {
    return classFiles().stream().<Class<?>>map(this::load).toList();
  }

  private Class<?> load(Path file) {
    String type = classes().relativize(file).toString().replace(File.separatorChar, '.');
    try {
      return Class.forName(type.replaceFirst("\\.class$", ""), false, getClass().getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("add berth-" + name + " to compatibility/pom.xml", e);
    }
  }
}
