package dev.berth.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.formats.trace.ClusterFile;
import dev.berth.formats.trace.JobTrace;
import dev.berth.formats.trace.OpenbTrace;
import dev.berth.formats.trace.TraceJob;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class CsvSamplesTest {
  @Test
  void aJob_isMovableAndHasItsUser() {
    Gang sweep = JobTrace.read(Samples.v1("jobs/movable.csv")).get(0).gang();

    assertThat(sweep.movable()).isTrue();
    assertThat(sweep.user()).isEqualTo("ana");
  }

  @Test
  void jobs_giveEveryColumn() {
    Pod driver = Pod.builder("train-0").cpu("500m").memory("4Gi").build();
    Pod worker =
        Pod.builder("worker")
            .cpu("16")
            .memory("64Gi")
            .gpuClaim(GpuClaim.whole(8).withModels("A100", "H100"))
            .build();
    Gang.Builder train =
        Gang.builder("train")
            .member(Member.of(driver).withRole("driver").withEvictable(false))
            .minMember(3)
            .roleMinimum("driver", 1)
            .roleMinimum("worker", 2)
            .queue("research.vision")
            .tenant("red")
            .priority(7)
            .within("zone")
            .near("rack")
            .runtime(Duration.ofHours(2));
    for (int i = 1; i <= 4; i++) {
      train.member(Member.of(worker.withName("train-" + i)).withRole("worker"));
    }
    Pod share = Pod.builder("=notebook-0").gpuClaim(GpuClaim.share(250)).build();
    Gang notebook = Gang.builder("=notebook").priority(-1).member(share).build();

    assertThat(JobTrace.read(Samples.v1("jobs/jobs.csv")))
        .containsExactly(
            TraceJob.of(train.build(), Duration.ofSeconds(90), Duration.ofMinutes(90))
                .withCheckpoint(Duration.ofMinutes(10)),
            TraceJob.of(notebook, Duration.ofDays(2), Duration.ofMillis(500)));
  }

  @Test
  void openbNodes_giveEveryColumn() {
    assertThat(ClusterFile.read(Samples.v1("jobs/nodes.csv")))
        .containsExactly(
            Node.builder("a")
                .cpu("64")
                .memory("256Gi")
                .gpus(2, "A100")
                .label("zone", "east")
                .label("rack", "one")
                .build());
  }

  @Test
  void openbPods_giveEveryColumn() {
    Pod pod =
        Pod.builder("infer")
            .cpu("4")
            .memory("8Gi")
            .gpuClaim(GpuClaim.share(460).withModels("A100", "T4"))
            .build();
    Gang gang = Gang.builder("infer").member(pod).queue("LS").build();

    assertThat(OpenbTrace.readPods(Samples.v1("jobs/pods.csv"))).containsExactly(pod);
    assertThat(OpenbTrace.readJobs(Samples.v1("jobs/pods.csv")))
        .containsExactly(TraceJob.of(gang, Duration.ofSeconds(100), Duration.ofSeconds(540)));
  }
}
