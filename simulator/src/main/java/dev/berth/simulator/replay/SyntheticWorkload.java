package dev.berth.simulator.replay;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.formats.trace.TraceJob;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Makes up the jobs of several teams that share a training cluster: notebooks on part of a card,
 * sweeps that arrive in bursts at a low priority, fine-tuning, and gangs of whole nodes, some of
 * them elastic or urgent. It is a plausible load and no model of any real cluster. Equal settings
 * give equal jobs on any JVM; a later release may give others, so write them out to keep them.
 *
 * <p>Not thread-safe: each setter changes this object, or throws {@link IllegalArgumentException}
 * for a value out of range.
 */
public final class SyntheticWorkload {
  private static final int NODES_IN_RACK = 8;
  private static final int CARDS_IN_NODE = 8;
  private static final int MAX_RACKS = 6250;
  private static final int MAX_JOBS = 200_000;
  private static final int MAX_TEAMS = 1000;

  private long seed = 1;
  private int jobs = 1000;
  private double load = 0.85;
  private List<String> teams = List.of("research", "speech", "vision", "product");

  private SyntheticWorkload() {}

  /** Starts with seed 1, 1,000 jobs, a load of 0.85 and four teams. */
  public static SyntheticWorkload create() {
    return new SyntheticWorkload();
  }

  /**
   * Returns racks of eight nodes with the label "rack", each with 8 cards, 96 cpus and 1 TiB.
   *
   * @param racks 1 to 6,250
   */
  public static List<Node> cluster(int racks) {
    checkArgument(racks >= 1 && racks <= MAX_RACKS, "racks is %s; use 1 to %s", racks, MAX_RACKS);
    return nodes(racks * NODES_IN_RACK, CARDS_IN_NODE);
  }

  /**
   * Like {@link #cluster}, for any number of nodes. The last rack may be short.
   *
   * @param count 1 to 50,000
   * @param cards of each node: 1 to 64
   */
  public static List<Node> nodes(int count, int cards) {
    int most = MAX_RACKS * NODES_IN_RACK;
    checkArgument(
        count >= 1 && count <= most, "the count of nodes is %s; use 1 to %s", count, most);
    checkArgument(
        cards >= 1 && cards <= Gpu.MAX_PER_NODE,
        "a node has %s cards; use 1 to %s",
        cards,
        Gpu.MAX_PER_NODE);
    return IntStream.range(0, count)
        .mapToObj(
            i -> {
              String rack = "r" + (i / NODES_IN_RACK + 1);
              return Node.builder(rack + "-n" + (i % NODES_IN_RACK + 1))
                  .cpu("96")
                  .memory("1Ti")
                  .gpus(cards, "H100")
                  .label("rack", rack)
                  .build();
            })
        .toList();
  }

  /** Sets what the jobs are drawn from. */
  public SyntheticWorkload seed(long value) {
    seed = value;
    return this;
  }

  /** Sets the number of jobs, from 1 to 200,000. */
  public SyntheticWorkload jobs(int count) {
    checkArgument(
        count >= 1 && count <= MAX_JOBS, "the count of jobs is %s; use 1 to %s", count, MAX_JOBS);
    jobs = count;
    return this;
  }

  /** Sets the card time that arrives, over that which the cluster has meanwhile: 0.01 to 100. */
  public SyntheticWorkload load(double ratio) {
    checkArgument(ratio >= 0.01 && ratio <= 100, "load is %s; use 0.01 to 100", ratio);
    load = ratio;
    return this;
  }

  /**
   * Names 1 to 1,000 teams. A job has its team's name as both its queue and its tenant. Teams take
   * one of four mixes of work in turn, from mostly large gangs to mostly small jobs.
   */
  public SyntheticWorkload teams(List<String> names) {
    checkArgument(
        !names.isEmpty()
            && names.size() <= MAX_TEAMS
            && new HashSet<>(names).size() == names.size()
            && names.stream().noneMatch(String::isBlank),
        "name 1 to %s teams, each once",
        MAX_TEAMS);
    teams = List.copyOf(names);
    return this;
  }

  /**
   * Returns jobs that are sized for these nodes, in order of arrival. Calling it again gives equal
   * jobs.
   *
   * @throws IllegalArgumentException if no node has a card
   */
  public List<TraceJob> generate(List<Node> nodes) {
    return new JobMaker(nodes, teams, seed).make(jobs, load);
  }
}
