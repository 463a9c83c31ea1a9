package dev.berth.kubernetes.internal.session;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import dev.berth.formats.InputException;
import dev.berth.formats.config.PluginCatalog;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.api.StateMap;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.report.Metrics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The policy in force, which follows its file for as long as the file can be used. With a backup,
 * the last policy that worked stays in force across restarts too.
 */
public final class PolicyFile {
  private static final String KEY = "policy";

  private final @Nullable Path file;
  private final PluginCatalog plugins;
  private final Metrics metrics;
  private final @Nullable StateMap backup;

  /** Null while the file has never been usable. */
  private @Nullable Policy policy;

  private String text = "";
  private String problem = "";
  private String reported = "";

  /**
   * A null file stands for the defaults.
   *
   * @throws InputException if the file cannot be used and there is no backup
   */
  public PolicyFile(
      @Nullable Path file, PluginCatalog plugins, Metrics metrics, @Nullable StateMap backup) {
    this.plugins = plugins;
    this.file = file;
    this.metrics = metrics;
    this.backup = backup;
    if (file == null) {
      policy = Policy.defaults();
      return;
    }
    text = fingerprint(file);
    try {
      policy = Policy.read(file, plugins);
    } catch (InputException e) {
      if (backup == null) {
        throw e;
      }
      refuse(e);
    }
  }

  /**
   * Puts the policy in force for a new session, or else the backup.
   *
   * @param check for a policy that has been edited since the backup, which must suit the nodes
   * @throws IllegalStateException if neither can be used
   */
  public void begin(Consumer<Policy> check, Consumer<Policy> apply) {
    String copy = backup == null ? "" : backup.read(KEY);
    if (policy != null) {
      try {
        if (!copy.isEmpty() && !isCopyOf(policy, copy)) {
          check.accept(policy);
        }
        apply.accept(policy);
        if (problem.isEmpty()) {
          save(policy, text);
        }
        return;
      } catch (InputException e) {
        refuse(e);
      }
    }
    checkState(!copy.isEmpty(), "no policy can be used: %s", problem);
    try {
      Policy earlier = PolicyCopy.read(copy, plugins);
      apply.accept(earlier);
      policy = earlier;
    } catch (IOException | InputException e) {
      throw new IllegalStateException("no policy can be used: " + problem, e);
    }
  }

  private static boolean isCopyOf(Policy policy, String copy) {
    try {
      return PolicyCopy.of(policy).equals(copy);
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * Puts a changed file in force, unless it cannot be read or {@code apply} refuses it.
   *
   * @param apply null while no session leads, which leaves it untried against the nodes
   */
  public void reload(@Nullable Consumer<Policy> apply) {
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
          if (apply != null) {
            apply.accept(next);
            save(next, now);
          }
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
            save(next, text);
          });
    }
  }

  /** Returns, once, why the file was refused; or else empty text. */
  public String takeRefusal() {
    String refusal = problem.equals(reported) ? "" : problem;
    reported = refusal.isEmpty() ? reported : refusal;
    return refusal;
  }

  private void save(Policy working, String readAs) {
    reported = "";
    if (backup != null && file != null) {
      try {
        String copy = PolicyCopy.of(working);
        // The file may have been edited again since.
        if (fingerprint(file).equals(readAs)) {
          backup.write(KEY, copy);
        }
      } catch (IOException e) {
        Log.warn("cannot copy the policy: " + e);
      }
    }
  }

  private void attempt(Runnable change) {
    try {
      change.run();
      problem = "";
    } catch (InputException e) {
      refuse(e);
    }
  }

  private void refuse(InputException e) {
    if (!problem.equals(e.getMessage())) {
      problem = requireNonNull(e.getMessage());
      metrics.policyReloaded("refused");
      Log.warn("the earlier policy stays in force: " + problem);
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
