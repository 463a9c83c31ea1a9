package dev.berth.simulator.replay;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;

/** Draws the jobs of a {@link SyntheticWorkload}. */
final class JobMaker {
  private enum Kind {
    NOTEBOOK("notebook", 90),
    SWEEP("sweep", 50),
    TUNE("tune", 100),
    TRAIN("train", 150);

    final String word;
    final int medianMinutes;

    Kind(String word, int medianMinutes) {
      this.word = word;
      this.medianMinutes = medianMinutes;
    }
  }

  /** For each mix of work, the percentage of its submissions that are of each kind. */
  private static final int[][] MIXES = {
    {20, 4, 46, 30}, {25, 5, 58, 12}, {20, 22, 52, 6}, {55, 5, 38, 2}
  };

  private static final int WAVES = 3;
  private static final int URGENT = 10;
  private static final long MEBIBYTE = 1 << 20;

  private record Submission(int team, List<TraceJob> jobs) {}

  private final List<String> teams;
  private final Random random;
  private final long capacity;
  private final int nodeCards;
  private final List<Node> largest;
  private final boolean hasRacks;
  private final long cpuPerCard;
  private final long memoryPerCard;
  private int made;

  JobMaker(List<Node> nodes, List<String> teams, long seed) {
    this.teams = teams;
    // Random's first draws from neighbouring seeds are alike.
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    capacity = nodes.stream().mapToLong(node -> node.allocatable().get(Resource.GPU)).sum();
    checkArgument(capacity > 0, "no node has a card; the jobs need cards, so add some");
    nodeCards = nodes.stream().mapToInt(node -> node.gpus().size()).max().orElseThrow();
    largest = nodes.stream().filter(node -> node.gpus().size() == nodeCards).toList();
    hasRacks = largest.stream().allMatch(node -> node.labels().containsKey("rack"));
    cpuPerCard = perCard(Resource.CPU);
    memoryPerCard = perCard(Resource.MEMORY);
  }

  private long perCard(Resource resource) {
    return largest.stream().mapToLong(n -> n.allocatable().get(resource)).min().orElseThrow()
        / nodeCards;
  }

  List<TraceJob> make(int count, double load) {
    List<Submission> submissions = new ArrayList<>();
    while (made < count) {
      submissions.add(submission(random.nextInt(teams.size()), count - made));
    }
    double cardSeconds =
        submissions.stream()
            .flatMap(submission -> submission.jobs().stream())
            .mapToDouble(
                job -> (double) (ReplayInput.cards(job.gang()) * job.duration().toSeconds()))
            .sum();
    double span = cardSeconds / ((double) capacity * load);
    List<TraceJob> jobs = new ArrayList<>();
    for (Submission submission : submissions) {
      Duration arrival = Duration.ofSeconds(Math.round(span * moment(submission.team())));
      submission.jobs().forEach(job -> jobs.add(job.withArrival(arrival)));
    }
    jobs.sort(Comparator.comparing(TraceJob::arrival));
    return List.copyOf(jobs);
  }

  /** Returns a point from 0 to 1. Each team is busy in waves, out of step with the others. */
  private double moment(int team) {
    while (true) {
      double point = random.nextDouble();
      double wave = StrictMath.sin(2 * Math.PI * (point * WAVES + (double) team / teams.size()));
      if (2 * random.nextDouble() <= 1 + 0.6 * wave) {
        return point;
      }
    }
  }

  private Submission submission(int team, int most) {
    Kind kind = Kind.values()[weighted(MIXES[team % MIXES.length])];
    int count = kind == Kind.SWEEP ? Math.min(most, 4 + random.nextInt(13)) : 1;
    List<TraceJob> jobs = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      jobs.add(job(teams.get(team), kind));
    }
    return new Submission(team, jobs);
  }

  private TraceJob job(String team, Kind kind) {
    String name = kind.word + "-" + ++made;
    double stretch = StrictMath.exp(Math.max(-2.5, Math.min(1.6, 0.8 * random.nextGaussian())));
    Duration duration = Duration.ofSeconds(Math.round(60 * kind.medianMinutes * stretch));
    Gang.Builder gang = Gang.builder(name).queue(team).tenant(team).priority(priority(kind));
    // People ask for more time than they need.
    gang.runtime(Duration.ofMinutes(duration.toMinutes() * (11 + random.nextInt(10)) / 10 + 1));
    int pods = kind == Kind.TRAIN ? gangSize() : 1;
    gang.members(pods, pod(name, claim(kind)));
    if (pods > 1 && hasRacks) {
      gang.near("rack");
    }
    if (pods >= 4 && random.nextInt(4) == 0) {
      gang.minMember(pods / 2);
    }
    TraceJob job = TraceJob.of(gang.build(), Duration.ZERO, duration);
    return kind == Kind.TUNE || kind == Kind.TRAIN
        ? job.withCheckpoint(Duration.ofMinutes(30))
        : job;
  }

  private int priority(Kind kind) {
    if (kind == Kind.SWEEP) {
      return Gang.OPPORTUNISTIC;
    }
    return random.nextInt(25) == 0 ? URGENT : 0;
  }

  private int gangSize() {
    return Math.min(2 << weighted(60, 30, 10), Math.max(1, largest.size() / 4));
  }

  private GpuClaim claim(Kind kind) {
    return switch (kind) {
      case NOTEBOOK -> GpuClaim.share(new int[] {250, 300, 500, 700}[random.nextInt(4)]);
      case SWEEP -> GpuClaim.whole(1);
      case TUNE -> GpuClaim.whole(Math.min(nodeCards, 1 << weighted(30, 25, 25, 20)));
      case TRAIN -> GpuClaim.whole(nodeCards);
    };
  }

  private Pod pod(String name, GpuClaim claim) {
    double part = (double) claim.count() * claim.share() / Gpu.WHOLE * (2 + random.nextInt(3)) / 4;
    long cpu = (long) (part * (double) cpuPerCard);
    long memory = (long) (part * (double) memoryPerCard) / MEBIBYTE * MEBIBYTE;
    Pod.Builder pod = Pod.builder(name).gpuClaim(claim);
    if (cpu > 0) {
      pod.request(Resource.CPU, cpu);
    }
    if (memory > 0) {
      pod.request(Resource.MEMORY, memory);
    }
    return pod.build();
  }

  /** Returns an index, each as likely as its percentage. */
  private int weighted(int... percentages) {
    int index = 0;
    for (int left = random.nextInt(100); left >= percentages[index]; index++) {
      left -= percentages[index];
    }
    return index;
  }
}
