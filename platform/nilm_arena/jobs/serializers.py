from rest_framework import serializers

from nilm_arena.jobs.models import Job, State


class JobSerializer(serializers.ModelSerializer):
    losses = serializers.ListField(
        child=serializers.FloatField(), help_text="The training loss of its latest fit."
    )

    class Meta:
        model = Job
        fields = ["title", "state", "progress", "activity", "losses", "log"]


class ProgressSerializer(serializers.Serializer):
    state = serializers.ChoiceField(State.choices)
    error = serializers.CharField()
    fraction = serializers.FloatField()
    queue_position = serializers.IntegerField(allow_null=True)
    workers_alive = serializers.BooleanField()
    jobs = JobSerializer(many=True)
