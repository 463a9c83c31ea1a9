package dev.berth.dump.internal;

import dev.berth.core.decision.Reason;
import dev.berth.core.model.Placement;
import dev.berth.formats.config.Policy;
import dev.berth.gang.model.GangStatus;
import java.util.List;

/**
 * What would become of a manifest. Names are {@code namespace/name}.
 *
 * @param jobs one for each gang, and one for each workload whose pods are in no gang
 * @param demoted the gangs that would lose their guarantee and run on
 * @param passedOver the manifest's objects that have no effect, such as Services
 */
public record Fit(
    List<Job> jobs,
    List<Eviction> evictions,
    List<Move> moves,
    List<String> demoted,
    List<String> passedOver) {
  /**
   * A job is running once every gang in it has its minimum, and reserving if that waits only for
   * terminating pods.
   *
   * @param placements with the dispatcher's names for the pods
   */
  public record Job(
      String name,
      GangStatus.State state,
      boolean guaranteed,
      List<Placement> placements,
      List<String> waiting,
      List<Reason> reasons) {
    public boolean starts() {
      return state == GangStatus.State.RUNNING || state == GangStatus.State.RESERVING;
    }
  }

  /** A running pod that would have to go. */
  public record Eviction(String pod, String node, int priority, String forJob) {}

  /**
   * A running pod of a movable gang, whose replacement would run on another node or other cards.
   */
  public record Move(String pod, String from, String to, String forJob) {}

  public boolean starts() {
    return jobs.stream().allMatch(Job::starts);
  }

  /**
   * Submits a manifest's pods to the dumped cluster all at once. The dump keeps the manifest's
   * PodGroups and other such objects.
   *
   * @throws InputException if the manifest or the policy does not suit the cluster
   */
  public static Fit of(Dump cluster, Policy policy, Manifest manifest) {
    return new FitRunner(cluster, policy, manifest).run();
  }
}
