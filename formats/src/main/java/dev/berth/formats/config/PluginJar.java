package dev.berth.formats.config;

import com.google.common.base.Throwables;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Score;
import dev.berth.formats.InputException;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.jar.JarFile;

/** A jar of plugins. Its class loader stays open, since a plugin may load classes at any time. */
final class PluginJar {
  private static final String SERVICES = "META-INF/services/";

  private final Path path;
  private final URLClassLoader loader;

  PluginJar(Path path) {
    this.path = path;
    if (!Files.isRegularFile(path)) {
      throw error(Files.exists(path) ? "is not a file; name the jar itself" : "no such file");
    }
    try {
      // A class loader passes over a jar that it cannot read, and says nothing.
      new JarFile(path.toFile()).close();
      loader = loader(path.toUri().toURL());
    } catch (IOException e) {
      throw error("cannot be read as a jar: " + e.getMessage());
    }
    if (loader.findResource(SERVICES + Filter.class.getName()) == null
        && loader.findResource(SERVICES + Score.class.getName()) == null) {
      throw error(
          "has no plugin; list each class on a line of %s or %s in the jar"
              .formatted(SERVICES + Score.class.getName(), SERVICES + Filter.class.getName()));
    }
  }

  private static URLClassLoader loader(URL jar) {
    return new URLClassLoader(new URL[] {jar}, Plugin.class.getClassLoader()) {
      /** Leaves out the host's own lists of services. */
      @Override
      public Enumeration<URL> getResources(String name) throws IOException {
        return name.startsWith(SERVICES + Plugin.class.getPackageName())
            ? findResources(name)
            : super.getResources(name);
      }
    };
  }

  /** Returns the factories with those that the jar lists for this service. */
  <P extends Plugin> Factories<P> addTo(Factories<P> factories, Class<P> service) {
    Factories<P> result = factories;
    for (Listed<P> plugin : listed(service)) {
      try {
        result =
            result.plus(plugin.name(), plugin.type().getName() + " of " + path, plugin::create);
      } catch (IllegalArgumentException clash) {
        throw error(clash.getMessage() + " by overriding name()");
      }
    }
    return result;
  }

  private <P extends Plugin> List<Listed<P>> listed(Class<P> service) {
    String list = SERVICES + service.getName();
    List<Listed<P>> plugins;
    try {
      plugins =
          ServiceLoader.load(service, loader).stream()
              .filter(provider -> !provider.type().getModule().isNamed())
              .map(provider -> new Listed<P>(provider.type(), provider.get().name()))
              .toList();
    } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
      throw error("a class in " + list + " cannot be loaded: " + explain(e, service));
    }
    if (plugins.isEmpty() && loader.findResource(list) != null) {
      throw error("has no plugin in " + list + "; list each class on a line, or remove the file");
    }
    return plugins;
  }

  private static String explain(Throwable failure, Class<?> service) {
    Throwable cause = Throwables.getRootCause(failure);
    String what = String.valueOf(failure.getMessage()).replace(service.getName() + ": ", "");
    if (cause instanceof UnsupportedClassVersionError) {
      return "it is built for a newer Java; compile it with --release 17 (" + what + ")";
    }
    if (cause instanceof ClassNotFoundException) {
      return "it needs " + cause.getMessage() + "; put that in the jar, or on its Class-Path";
    }
    if (cause instanceof ServiceConfigurationError
        || cause instanceof ReflectiveOperationException) {
      return "%s; give the full name of a public %s that has a public constructor without parameters"
          .formatted(what, service.getSimpleName());
    }
    return failure instanceof ServiceConfigurationError ? what + ": " + cause : cause.toString();
  }

  private InputException error(String problem) {
    return new InputException(path.toString(), 0, "", problem);
  }

  private record Listed<P>(Class<? extends P> type, String name) {
    P create(Map<String, String> args) {
      try {
        for (Constructor<?> constructor : type.getConstructors()) {
          if (List.of(constructor.getParameterTypes()).equals(List.of(Map.class))) {
            return type.cast(constructor.newInstance(args));
          }
        }
        return type.getConstructor().newInstance();
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
