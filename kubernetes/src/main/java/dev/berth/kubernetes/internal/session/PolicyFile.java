package dev.berth.kubernetes.internal.session;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import dev.berth.formats.InputException;
import dev.berth.formats.config.PluginCatalog;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.report.Metrics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The policy in force, which follows its file for as long as the file can be used. */
public final class PolicyFile {
  private final @Nullable Path file;
  private final PluginCatalog plugins;
  private final Metrics metrics;
  private Policy policy;
  private String text = "";
  private String problem = "";

  /** Throws {@link InputException} if the file cannot be used. Null stands for the defaults. */
  public PolicyFile(@Nullable Path file, PluginCatalog plugins, Metrics metrics) {
    this.plugins = plugins;
    this.file = file;
    this.metrics = metrics;
    if (file != null) {
      text = fingerprint(file);
    }
    policy = file == null ? Policy.defaults() : Policy.read(file, plugins);
  }

  public Policy current() {
    return policy;
  }

  /** Puts a changed file in force, unless it cannot be read or {@code apply} refuses it. */
  public void reload(Consumer<Policy> apply) {
    if (file == null) {
      return;
    }
    String now = fingerprint(file);
    if (now.equals(text) && problem.isEmpty()) {
      return;
    }
    attempt(
        () -> {
          Policy next = Policy.read(file, plugins);
          apply.accept(next);
          policy = next;
          text = now;
          metrics.policyReloaded("applied");
          Log.info("the policy in " + file + " is in force");
        });
  }

  /** Reads an unchanged file again, because its cells may come from another file or the nodes. */
  void refresh(Consumer<Policy> applyCells) {
    if (file != null && problem.isEmpty() && fingerprint(file).equals(text)) {
      attempt(
          () -> {
            Policy next = Policy.read(file, plugins);
            applyCells.accept(next);
            policy = next;
          });
    }
  }

  private void attempt(Runnable change) {
    try {
      change.run();
      problem = "";
    } catch (InputException e) {
      if (!problem.equals(e.getMessage())) {
        problem = requireNonNull(e.getMessage());
        metrics.policyReloaded("refused");
        Log.warn("the earlier policy stays in force: " + problem);
      }
    }
  }

  /** Hashes the contents, because a mounted ConfigMap changes by swapping a link. */
  private static String fingerprint(Path file) {
    try {
      return MoreFiles.asByteSource(file).hash(Hashing.sha256()).toString();
    } catch (IOException e) {
      return e.toString();
    }
  }
}
