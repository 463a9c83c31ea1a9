package dev.berth.formats.config;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.ImmutableMap;
import dev.berth.core.plugin.Plugin;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * The factories of one kind of plugin. Whatever goes wrong in one comes out as an {@link
 * IllegalArgumentException} that names the plugin.
 *
 * @param kind {@code filter} or {@code score}
 * @param origins where each name came from, for the message about a clash
 */
record Factories<P extends Plugin>(
    String kind,
    BiFunction<String, P, P> rename,
    ImmutableMap<String, Function<Map<String, String>, P>> byName,
    ImmutableMap<String, String> origins) {

  static <P extends Plugin> Factories<P> none(String kind, BiFunction<String, P, P> rename) {
    return new Factories<>(kind, rename, ImmutableMap.of(), ImmutableMap.of());
  }

  Factories<P> reserving(String name, String origin) {
    return new Factories<>(kind, rename, byName, with(origins, name, origin));
  }

  Factories<P> plus(
      String name, String origin, Function<Map<String, String>, ? extends P> factory) {
    requireNonNull(factory);
    checkArgument(!name.isBlank(), "the name of %s is blank; give it one", origin);
    checkArgument(
        !origins.containsKey(name),
        "%s is named \"%s\", and so is %s; give it another name",
        origin,
        name,
        origins.get(name));
    return new Factories<>(
        kind,
        rename,
        with(byName, name, args -> make(name, factory, args)),
        with(origins, name, origin));
  }

  private P make(
      String name, Function<Map<String, String>, ? extends P> factory, Map<String, String> args) {
    String subject = kind + " \"" + name + "\"";
    Arguments arguments = new Arguments(args);
    P plugin;
    try {
      P made = requireNonNull(factory.apply(arguments), "its factory returned null");
      plugin = name.equals(made.name()) ? made : rename.apply(name, made);
    } catch (RuntimeException | LinkageError e) {
      Throwable cause = Throwables.getRootCause(e);
      boolean refusal = cause.getClass() == IllegalArgumentException.class;
      throw new IllegalArgumentException(
          subject + (refusal ? ": " + cause.getMessage() : " cannot be made: " + cause), e);
    }
    arguments.checkAllUsed(subject);
    return plugin;
  }

  private static <V> ImmutableMap<String, V> with(Map<String, V> map, String key, V value) {
    return ImmutableMap.<String, V>builder().putAll(map).put(key, value).buildOrThrow();
  }
}
