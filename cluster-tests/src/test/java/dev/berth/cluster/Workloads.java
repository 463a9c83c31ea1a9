package dev.berth.cluster;

import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpecBuilder;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSetBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.CronJob;
import io.fabric8.kubernetes.api.model.batch.v1.CronJobBuilder;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobBuilder;

/**
 * Objects from which the real controllers make pods. Each is named, and labelled, after its pod.
 */
final class Workloads {
  private Workloads() {}

  /** An indexed Job that runs all its pods at once, and has the default backoffLimit. */
  static Job job(int size, TestPod pod) {
    return new JobBuilder()
        .withNewMetadata()
        .withName(nameOf(pod))
        .endMetadata()
        .withNewSpec()
        .withCompletionMode("Indexed")
        .withParallelism(size)
        .withCompletions(size)
        .withTemplate(template(pod, "Never"))
        .endSpec()
        .build();
  }

  /** It is suspended, so the test decides when a run begins. */
  static CronJob cronJob(Job job) {
    return new CronJobBuilder()
        .withMetadata(job.getMetadata())
        .withNewSpec()
        .withSchedule("@daily")
        .withSuspend(true)
        .withNewJobTemplate()
        .withSpec(job.getSpec())
        .endJobTemplate()
        .endSpec()
        .build();
  }

  static Deployment deployment(int size, TestPod pod) {
    return new DeploymentBuilder()
        .withNewMetadata()
        .withName(nameOf(pod))
        .endMetadata()
        .withNewSpec()
        .withReplicas(size)
        .withNewSelector()
        .addToMatchLabels("app", nameOf(pod))
        .endSelector()
        .withTemplate(template(pod, "Always"))
        .endSpec()
        .build();
  }

  static StatefulSet statefulSet(int size, TestPod pod) {
    return new StatefulSetBuilder()
        .withNewMetadata()
        .withName(nameOf(pod))
        .endMetadata()
        .withNewSpec()
        .withReplicas(size)
        .withPodManagementPolicy("Parallel")
        .withNewSelector()
        .addToMatchLabels("app", nameOf(pod))
        .endSelector()
        .withTemplate(template(pod, "Always"))
        .endSpec()
        .build();
  }

  private static String nameOf(TestPod pod) {
    return Pods.name(pod.build());
  }

  private static PodTemplateSpec template(TestPod pod, String restartPolicy) {
    return new PodTemplateSpecBuilder()
        .withNewMetadataLike(pod.build().getMetadata())
        .withName(null)
        .addToLabels("app", nameOf(pod))
        .endMetadata()
        .withNewSpecLike(pod.build().getSpec())
        .withRestartPolicy(restartPolicy)
        .endSpec()
        .build();
  }
}
